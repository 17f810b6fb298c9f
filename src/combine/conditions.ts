/** Decides side conditions. A condition is an expression, and it holds if the facts show that it is not zero. */
import { exactly, type Fact, isUnknown, unknown } from '../analysis/fact.js';
import { type Facts, factOfOp } from '../analysis/facts.js';
import { type Shape, shapeOfType, unsignedBits } from '../analysis/shapes.js';
import { cannotWrap, compare, RELATIONS } from '../analysis/transfer.js';
import { type Block, type Func, Value } from '../ir/ir.js';
import { Effect } from '../wasm/effects.js';
import { PAGE_BYTES } from '../wasm/module.js';
import { type Application, constantOf, isConstantTerm, Meta, type Term } from './language/terms.js';
import type { Match } from './match.js';
import { type Node, Tentative } from './tentative.js';

export class Conditions {
  constructor(
    private readonly func: Func,
    private readonly facts: Facts,
  ) {}

  factOf(node: Node, block: Block): Fact {
    if (node instanceof Value) return this.facts.at(node, block);
    return factOfOp(node.op, node.type, (position) => this.factOf(node.args[position], block));
  }

  /** Conditions on constants alone have been checked by the matcher. */
  holds(condition: Term, match: Match, block: Block): boolean {
    if (isConstantTerm(condition)) return true;
    const { op, args } = condition as Application;
    const [first, second] = args.map((arg) => (arg.kind === 'value' ? match.values[arg.slot] : undefined));
    if (op === Meta.quiet) return this.isQuiet(first as Node, match.instance.shape);
    if (op === Meta.inBounds) {
      const access = match.covered.find((node) => node.op.width > 0) as Node;
      const [address, bytes] = args.map((arg) => this.termFact(arg, match, block));
      return this.isInBounds(access, address, Number(bytes.umax));
    }
    if (op === Meta.fitsS || op === Meta.fitsU) {
      const operation = args[0] as Application;
      const [a, b] = operation.args.map((arg) => this.termFact(arg, match, block));
      return cannotWrap(operation.op.verb, a, b, op === Meta.fitsS);
    }
    if (first instanceof Value && second instanceof Value && this.facts.decided(op, first, second, block)) return true;
    return this.termFact(condition, match, block).umin > 0n;
  }

  /** Whether a load or division, where it stands, is sure not to trap. */
  cannotTrap(value: Value): boolean {
    const { op, args } = value;
    const block = value.block as Block;
    if (op.width > 0 && op.effects === (Effect.readsMemory | Effect.traps)) {
      return this.isInBounds(value, this.factOf(args[0], block), op.width);
    }
    if (!op.divides || op.shape?.isFloat) return false;
    const excludes = (position: number, bits: bigint): boolean => {
      const fact = this.factOf(args[position], block);
      return compare(RELATIONS.ne, fact, exactly(fact.width, bits)) === true;
    };
    const { sign, mask } = shapeOfType(value.type);
    return excludes(1, 0n) && (op.verb !== 'div_s' || excludes(1, mask) || excludes(0, sign));
  }

  /** A memory never shrinks below the size that it declares. */
  private isInBounds({ instr }: Node, address: Fact, bytes: number): boolean {
    if (isUnknown(address)) return false;
    const size = BigInt(this.func.module.memories[instr.index].min) * BigInt(PAGE_BYTES);
    return address.umax + BigInt(instr.constant) + BigInt(bytes) <= size;
  }

  private isQuiet(node: Node, shape: Shape): boolean {
    return !(node instanceof Tentative) && this.facts.isQuiet(node, shape.lanes > 1 ? shape : undefined);
  }

  private termFact(term: Term, match: Match, block: Block): Fact {
    if (term.kind === 'value') return this.factOf(match.values[term.slot] as Node, block);
    if (term.kind === 'op' && !term.isConstant) {
      return factOfOp(term.op, term.type, (position) => this.termFact(term.args[position], match, block));
    }
    const bits = constantOf(term, match.constants);
    const width = shapeOfType(term.type);
    return bits === undefined ? unknown(width) : exactly(width, unsignedBits(term.type, bits));
  }
}
