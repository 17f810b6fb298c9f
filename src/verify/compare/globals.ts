/** The values of globals. One that never changes is what its initializer gives. */
import { readExpression } from '../../wasm/decode-code.js';
import type { Instr } from '../../wasm/instr.js';
import { isNumberConstant } from '../../wasm/ops.js';
import { Reader } from '../../wasm/reader.js';
import { signatureOf } from '../../wasm/signature.js';
import type { Signature } from '../../wasm/types.js';
import { nameOf, type Side } from '../change.js';
import { Undecided } from '../steps.js';
import { type Allocation, K, type Term } from '../terms/term.js';
import { Question } from '../terms/terms.js';
import type { Evaluator } from './evaluator.js';
import { constantOf, meaningOf } from './meanings.js';

const MAX_DEPTH = 500;

export class Globals {
  private readonly values = new Map<number, Term>();
  private depth = 0;

  /** `spareMachine` makes one that is used for nothing else. */
  constructor(private readonly spareMachine: (side: Side) => Evaluator) {}

  read(machine: Evaluator, index: number): Term {
    const { terms, side } = machine;
    const name = nameOf(side, 'global', index);
    const { before, known } = terms.change;
    if (side === before && known.arbitraryGlobals.has(name))
      return terms.unknown(terms.types.of(side, side.declarations.globals[index].type));
    const isOld = name < before.declarations.globals.length;
    const [owner, place] = isOld ? [before, name] : [side, index];
    const start = owner.initializerStarts[place] ?? -1;
    if (start < 0) {
      const { type, mutable } = owner.declarations.globals[place];
      return terms.lookUp(
        K.read,
        terms.types.of(owner, type),
        Question.global,
        mutable ? machine.world[1] : terms.zero,
        terms.i32(name),
      );
    }
    const value = this.values.get(name) ?? this.evaluate(this.spareMachine(owner), owner.initializers.subarray(start));
    this.values.set(name, value);
    return value;
  }

  /** A global that nothing reads takes any write unseen. One that is taken as unchanging must be written its own value. */
  absorbsWrite(machine: Evaluator, index: number, value: Term): boolean {
    const { terms, side } = machine;
    const { before, known } = terms.change;
    const name = nameOf(side, 'global', index);
    if (known.unreadGlobals.has(name) || known.arbitraryGlobals.has(name)) return true;
    if (!(before.initializerStarts[name] >= 0)) return false;
    const own = this.read(machine, index);
    machine.require(value.kind === K.private ? terms.zero : terms.eq(value, own));
    return true;
  }

  private evaluate(machine: Evaluator, bytes: Uint8Array): Term {
    if (++this.depth > MAX_DEPTH) throw new Undecided('initializers are nested too deeply');
    const stack: Term[] = [];
    for (const each of readExpression(new Reader(bytes)).slice(0, -1)) stack.push(this.apply(machine, each, stack));
    this.depth--;
    return stack[0];
  }

  private apply(machine: Evaluator, each: Instr, stack: Term[]): Term {
    const { terms, side } = machine;
    terms.steps.spend(1);
    if (isNumberConstant(each.op)) return constantOf(machine, each);
    const { length } = (signatureOf(each, side.declarations) as Signature).params;
    const value = meaningOf(each.op)(machine, stack.splice(stack.length - length, length), each);
    if (value.kind !== K.private) return value;
    const object = terms.unique(K.symbol, value.type);
    object.allocation = value.allocation as Allocation;
    return object;
  }
}
