/** Gives the syntax of a rule its types and ops at one shape, so that `x + 1` at `i64` is `i64.add(x, 1n)`. */
import { floatBits } from '../../analysis/arithmetic.js';
import { constantBits, fromLanes, SHAPES, type Shape, shapeOfType } from '../../analysis/shapes.js';
import { ADDRESS, findOp, O, type Op } from '../../wasm/ops.js';
import { I32, type Signature, V128, type ValType, VOID } from '../../wasm/types.js';
import { CASTS, IDIOMS } from './idioms.js';
import { isNumber, parseExpression, type Syntax } from './syntax.js';
import { apply, constantOf, literal, Meta, type Term, type Variable, variable } from './terms.js';

const { i32 } = SHAPES;
const COMPARISON = /^(eqz?|ne|[lg][te](_[su])?)$/;
const SHAPELESS = /^(and|or|xor|not|andnot|bitselect|load|store)$/;
const LIMITS = ['N', 'MIN', 'MAX'];
const IDIOM_SYNTAX = new Map(Object.entries(IDIOMS).map(([name, texts]) => [name, texts.map(parseExpression)]));

const leaf = (head: string): Syntax => ({ head, args: [] });

function substitute(syntax: Syntax, operands: readonly Syntax[]): Syntax {
  if (syntax.args.length > 0) return { head: syntax.head, args: syntax.args.map((arg) => substitute(arg, operands)) };
  return operands[['x', 'y'].indexOf(syntax.head)] ?? syntax;
}

/** The shape of the same size that reads bits as the other kind of number. */
function twin({ name, isFloat }: Shape): Shape {
  return SHAPES[(isFloat ? 'i' : 'f') + name.slice(1)];
}

function lookUp(shape: Shape, verb: string): Op | undefined {
  return findOp(`${shape.lanes > 1 && SHAPELESS.test(verb) ? 'v128' : shape.name}.${verb}`);
}

export class Typer {
  readonly variables: Variable[] = [];
  /** Why the rule does not exist at this shape, if it does not. */
  misfit: string | undefined;
  private readonly shapes = new Map<string, Shape>();

  constructor(private readonly shape: Shape) {}

  /** The shape that an expression has, going by its casts and by the variables met so far. */
  shapeOf(syntax: Syntax): Shape {
    return this.guess(syntax) ?? this.shape;
  }

  variable(name: string, shape: Shape): Variable {
    let found = this.variables.find((each) => each.name === name);
    if (!found) {
      found = variable(name, shape.type, this.variables.length);
      this.variables.push(found);
      this.shapes.set(name, shape);
    }
    return found;
  }

  term(syntax: Syntax, shape: Shape): Term {
    const term = syntax.args.length === 0 ? this.leaf(syntax, shape) : this.call(syntax, shape);
    if (term.type !== shape.type && term.type !== VOID) this.misfit ??= `${syntax.head} is not ${shape.name}`;
    if (this.misfit || term.kind !== 'op' || !term.args.every(({ kind }) => kind === 'literal')) return term;
    const bits = constantOf(term, []);
    return bits === undefined ? term : literal(term.type, bits);
  }

  private guess(syntax: Syntax): Shape | undefined {
    const { head, args } = syntax;
    if (args.length === 0) return this.shapes.get(head);
    if (head === 'sel') return this.guess(args[1]) ?? this.guess(args[2]);
    if (head in Meta || ['pow2', 'bool', 'low'].includes(head)) return i32;
    if (head === 'wide' || head === 'float') return this.shape;
    if (head === 'bits') return twin(this.shape);
    if (COMPARISON.test(head)) return this.shape.lanes > 1 && this.operandShape(args).lanes > 1 ? this.shape : i32;
    const op = findOp(CASTS[head] ?? head);
    const { params, results } = (op ?? lookUp(this.shape, head))?.signature ?? { params: [], results: [] };
    if (params.length > 0 && results.length === 0) return this.shape;
    if (results.length === 1 && (op || params[0] !== results[0])) return this.within(op, results[0], this.shape);
    return this.guess(args[0]) ?? (args[1] && this.shape.lanes === 1 ? this.guess(args[1]) : undefined);
  }

  private operandShape(args: readonly Syntax[]): Shape {
    return this.guess(args[0]) ?? (args[1] && this.guess(args[1])) ?? this.shape;
  }

  /** The shape in which `op` reads or writes a value of `type`. */
  private within(op: Op | undefined, type: ValType, outer: Shape): Shape {
    if (type !== V128) return type === ADDRESS ? i32 : shapeOfType(type);
    return op && !op.isShapeless ? (op.shape as Shape) : outer.lanes > 1 ? outer : this.shape;
  }

  private leaf(syntax: Syntax, shape: Shape): Term {
    const { head } = syntax;
    if (!isNumber(syntax) && !LIMITS.includes(head)) return this.variable(head, shape);
    let lane: bigint;
    if (head === 'N') lane = BigInt(this.shape.bits);
    else if (!isNumber(syntax)) lane = head === 'MIN' ? shape.sign : shape.sign - 1n;
    else if (shape.isFloat) lane = floatBits(shape, Number(head)) as bigint;
    else lane = head[0] === '-' ? -BigInt(head.slice(1)) : BigInt(head);
    const bits = fromLanes(shape, () => lane);
    return literal(shape.type, constantBits(shape.type, bits));
  }

  private call({ head, args }: Syntax, shape: Shape): Term {
    if (head === 'sel') {
      const arms = [this.term(args[1], shape), this.term(args[2], shape)];
      return apply(O.select, shape.type, [...arms, this.term(args[0], i32)]);
    }
    if (head in Meta) {
      const operand = head === 'test' || head === 'inBounds' ? i32 : this.shapeOf(args[0]);
      const operands = args.map((arg) => this.term(arg, operand));
      return apply(Meta[head as keyof typeof Meta], I32, operands);
    }
    if (head === 'wide') return this.term(shape === i32 ? args[0] : { head: 'zext', args }, shape);
    if (head === 'low') return this.term(this.shape === i32 ? args[0] : { head: 'wrap', args }, shape);
    if (head === 'bits' || head === 'float') {
      if (shape.lanes > 1) return this.term(args[0], twin(shape));
      return this.call({ head: `reinterpret_${twin(shape).name}`, args }, shape);
    }
    const home = COMPARISON.test(head) ? this.operandShape(args) : shape;
    const op = head.includes('.') || head in CASTS ? findOp(CASTS[head] ?? head) : lookUp(home, head);
    const spellings = home.lanes === 1 && !home.isFloat ? IDIOM_SYNTAX.get(head) : undefined;
    if (!op && spellings) {
      return this.idiom(
        spellings.map((each) => substitute(each, args)),
        shape,
      );
    }
    const found = op ?? lookUp(this.shape, head);
    if (found?.signature) return this.instruction(found, found.signature, args, shape);
    this.misfit ??= `${home.name} has no ${head}`;
    return this.leaf(leaf('0'), shape);
  }

  /** Spellings after the first are left out where they do not fit the shape. */
  private idiom([usual, ...others]: readonly Syntax[], shape: Shape): Term {
    const term = this.term(usual, shape);
    if (this.misfit || term.kind !== 'op' || others.length === 0) return term;
    const synonyms = others.flatMap((other) => {
      const synonym = this.term(other, shape);
      const fits = !this.misfit;
      this.misfit = undefined;
      return fits ? [synonym] : [];
    });
    return apply(term.op, term.type, term.args, term.immediate, synonyms);
  }

  /** An op's immediate follows its operands. An access that leaves it out keeps its offset. */
  private instruction(op: Op, { params, results }: Signature, args: readonly Syntax[], shape: Shape): Term {
    const operands = params.map((type, position) => this.term(args[position], this.within(op, type, shape)));
    const last = args[params.length] ?? leaf('OFFSET');
    const immediate =
      op.immediate === 'none' ? undefined : this.term(last, op.immediate === 'v128' ? SHAPES.i8x16 : i32);
    return apply(op, results[0] ?? VOID, operands, immediate);
  }
}
