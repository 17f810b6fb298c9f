/** Translates the terms of a rule to SMT. `self-check.ts` checks the translation of each op against the engine. */
import { type Shape, shapeOfType, unsignedBits } from '#src/analysis/shapes.js';
import { type Application, Meta, type Term } from '#src/combine/language/terms.js';
import { O, type Op } from '#src/wasm/ops.js';
import { V128, type ValType, VOID } from '#src/wasm/types.js';
import { type Bits, choose, Floats, truncation } from './floats.js';
import { fits, INTEGER_OPS, INTEGER_TESTS, integerTrap } from './integers.js';
import { bitVector, ite, join, not, number, resize, type Script, slice } from './script.js';

/** Wide enough for an address, an offset and a size to add without wrapping. */
const ADDRESS_BITS = 35;
const STORE_BITS = 128 + 8 + ADDRESS_BITS;

export class Meaning {
  /** These two gather as terms are translated: when the code traps, and when its immediates are valid. */
  traps: string[] = [];
  valid: string[] = [];
  /** The names of the conditions that choose between two values. */
  readonly choices: string[] = [];

  /** A rule that treats all lanes alike is proved with vectors of one lane. */
  constructor(
    readonly script: Script,
    private readonly shape: Shape,
    private readonly vectorBits = 128,
  ) {}

  widthOf(type: ValType): number {
    return type === VOID ? STORE_BITS : type === V128 ? this.vectorBits : shapeOfType(type).bits;
  }

  of(term: Term): Bits {
    const width = this.widthOf(term.type);
    if (term.kind === 'literal') return { bits: number(unsignedBits(term.type, term.bits), width) };
    if (term.kind !== 'op') return { bits: this.script.declare(term.name, bitVector(width)) };
    const { bits, loose } = this.application(term);
    const name = (text: string): string => this.script.define(bitVector(width), text);
    // The combiner declines to compute a constant that traps or is a NaN.
    if (term.isConstant && loose) this.traps.push(`(distinct ${loose} ${number(0, width)})`);
    return { bits: name(bits), loose: loose && !term.isConstant ? name(loose) : undefined };
  }

  holds(term: Term): string {
    return `(distinct ${this.of(term).bits} ${number(0, 32)})`;
  }

  /** That the memory has this size, and these bytes from `start` on. */
  memoryHolds(size: number, start: number, bytes: readonly number[]): string[] {
    const contents = bytes.map((byte, at) => `(= ${this.byte(number(start + at, ADDRESS_BITS))} ${number(byte, 8)})`);
    return [`(= ${this.memorySize()} ${number(size, ADDRESS_BITS)})`, ...contents];
  }

  private choice(condition: string): string {
    const name = this.script.define('Bool', condition);
    this.choices.push(name);
    return name;
  }

  private exact(term: Term): string {
    const { bits, loose } = this.of(term);
    if (loose) throw new Error('the bits of a NaN that arithmetic made may not be read as an integer');
    return bits;
  }

  private application(term: Application): Bits {
    const { op, args, type } = term;
    if (op === O.select)
      return choose(this.choice(this.holds(args[2])), this.of(args[0]), this.of(args[1]), this.widthOf(type));
    const { shape, verb } = op;
    if (!shape) return { bits: ite(this.predicate(term), number(1, 32), number(0, 32)) };
    if (op.width > 0) return { bits: this.access(term, verb) };
    if (verb.startsWith('reinterpret')) return { bits: this.exact(args[0]) };
    const operands = args.map((arg) => this.of(arg));
    if (shape.lanes > 1) return this.vector(term, shape, operands);
    return this.scalar(op, shape, operands, number(1, 32), number(0, 32), args[0].type);
  }

  private predicate({ op, args }: Application): string {
    if (op === Meta.test) return this.holds(args[0]);
    if (op === Meta.quiet) {
      const width = args[0].type === V128 ? this.shape.bits : this.widthOf(args[0].type);
      return new Floats(this.script, width).isQuiet(this.of(args[0]));
    }
    if (op === Meta.inBounds) {
      const offset = resize(this.script.declare('OFFSET', bitVector(32)), 32, ADDRESS_BITS);
      return not(this.pastEnd(`(bvadd ${offset} ${args.map((arg) => this.widened(arg)).join(' ')})`));
    }
    const operation = args[0] as Application;
    const [a, b] = operation.args.map((arg) => this.exact(arg));
    return fits(operation.op.verb, this.widthOf(operation.type), a, b, op === Meta.fitsS);
  }

  private scalar(op: Op, shape: Shape, [a, b]: Bits[], yes: string, no: string, from: ValType): Bits {
    const { verb } = op;
    const isSigned = /_s(_zero)?$/.test(verb);
    const source = /_[if](32|64)/.exec(verb);
    const sourceFloats = new Floats(this.script, source ? Number(source[1]) : this.widthOf(from));
    if (!shape.isFloat && verb.startsWith('trunc')) {
      const { bits, traps } = truncation(sourceFloats, a, shape.bits, isSigned);
      if (op.effects !== 0) this.traps.push(traps);
      return { bits };
    }
    if (!shape.isFloat) {
      if (a.loose || b?.loose) throw new Error(`${op.name} reads the bits of a NaN that arithmetic made`);
      const trap = integerTrap(verb, shape.bits, a.bits, b?.bits);
      if (trap) this.traps.push(trap);
      if (verb in INTEGER_TESTS) return { bits: ite(INTEGER_TESTS[verb](shape.bits, a.bits, b?.bits), yes, no) };
      if (verb === 'abs') {
        return { bits: ite(this.choice(`(bvslt ${a.bits} ${number(0, shape.bits)})`), `(bvneg ${a.bits})`, a.bits) };
      }
      if (verb in INTEGER_OPS) return { bits: INTEGER_OPS[verb](shape.bits, a.bits, b?.bits) };
      throw new Error(`the prover has no meaning for ${op.name}`);
    }
    const floats = new Floats(this.script, shape.bits);
    if (verb.startsWith('convert')) {
      return {
        bits: floats.result(`((_ to_fp${isSigned ? '' : '_unsigned'} ${floats.format}) RNE ${a.bits})`, []).bits,
      };
    }
    if (source) return floats.cast(sourceFloats, a);
    const test = floats.test(verb, a, b);
    const result = test ? { bits: ite(test, yes, no) } : floats.apply(verb, a, b);
    if (!result) throw new Error(`the prover has no meaning for ${op.name}`);
    return result;
  }

  private vector({ op, immediate, type, args }: Application, shape: Shape, operands: Bits[]): Bits {
    const { verb } = op;
    const [a, b, c] = operands;
    if (op.name.startsWith('v128')) {
      if (verb === 'bitselect')
        return { bits: `(bvor (bvand ${a.bits} ${c.bits}) (bvand ${b.bits} (bvnot ${c.bits})))` };
      return this.scalar(op, { ...shape, bits: this.vectorBits }, operands, '', '', V128);
    }
    const { bits: width } = shape;
    const part = ({ bits, loose }: Bits, lane: number, size = width): Bits => ({
      bits: slice(bits, lane * size, size),
      loose: loose && slice(loose, lane * size, size),
    });
    const eachLane = (laneAt: (lane: number) => Bits): Bits => {
      const lanes = Array.from({ length: this.vectorBits / width }, (_, lane) => laneAt(lane));
      const loose = lanes.some((lane) => lane.loose)
        ? join(lanes.map((lane) => lane.loose ?? number(0, width)))
        : undefined;
      return { bits: join(lanes.map((lane) => lane.bits)), loose };
    };
    const index = immediate && this.exact(immediate);
    if (verb === 'shuffle') {
      return eachLane((lane) => {
        const from = slice(index as string, lane * 8, 8);
        this.valid.push(`(bvult ${from} #x20)`);
        return { bits: slice(`(bvlshr ${join([a.bits, b.bits])} ${resize(join(['#b000', from]), 11, 256)})`, 0, 8) };
      });
    }
    if (index) this.valid.push(`(bvult ${index} ${number(shape.lanes, 32)})`);
    const isLane = (lane: number): string => `(= ${index} ${number(lane, 32)})`;
    if (verb === 'splat') return eachLane(() => part(a, 0));
    if (verb === 'replace_lane') return eachLane((lane) => choose(isLane(lane), part(b, 0), part(a, lane), width));
    if (verb.startsWith('extract_lane')) {
      let found = part(a, 0);
      for (let lane = 1; lane < shape.lanes; lane++) found = choose(isLane(lane), part(a, lane), found, width);
      return { ...found, bits: resize(found.bits, width, this.widthOf(type), verb.endsWith('_s')) };
    }
    const [yes, no] = [number(-1, width), number(0, width)];
    if (this.vectorBits === width) return this.scalar(op, shape, operands, yes, no, V128);
    return eachLane((lane) => {
      const lanes = operands.map((operand, at) =>
        args[at].type === V128 ? part(operand, lane, verb.includes('_low_') ? width / 2 : width) : operand,
      );
      return this.scalar(op, shape, lanes, yes, no, V128);
    });
  }

  /** A part of an address. Where it is a sum that does not carry, saying so lets Z3 regroup it. */
  private widened(term: Term): string {
    const wide = (each: Term): string => resize(this.exact(each), 32, ADDRESS_BITS);
    const verb = term.kind === 'op' && term.op.verb;
    if (verb !== 'add' && verb !== 'or') return wide(term);
    const [a, b] = term.args.map((arg) => this.exact(arg));
    const isExact = verb === 'add' ? fits(verb, 32, a, b, false) : `(= (bvand ${a} ${b}) ${number(0, 32)})`;
    return ite(isExact, `(bvadd ${term.args.map(wide).join(' ')})`, wide(term));
  }

  private memorySize = (): string => this.script.declare('memory size', bitVector(ADDRESS_BITS));
  private pastEnd = (end: string): string => `(bvugt ${end} ${this.memorySize()})`;
  private byte = (address: string): string =>
    `(${this.script.declare('memory', bitVector(8), bitVector(ADDRESS_BITS))} ${address})`;

  /** A store gives what it writes, how many bytes, and where. */
  private access({ op, args, immediate, type }: Application, verb: string): string {
    const start = `${this.widened(args[0])} ${this.widened(immediate as Term)}`;
    const byteAt = (at: number): string => `(bvadd ${start} ${number(at, ADDRESS_BITS)})`;
    this.traps.push(this.pastEnd(byteAt(op.width)));
    if (type === VOID) {
      return join([
        resize(slice(this.exact(args[1]), 0, op.width * 8), op.width * 8, 128),
        number(op.width, 8),
        byteAt(0),
      ]);
    }
    const bytes = join(Array.from({ length: op.width }, (_, at) => this.byte(byteAt(at))));
    return resize(bytes, op.width * 8, this.widthOf(type), verb.endsWith('_s'));
  }
}
