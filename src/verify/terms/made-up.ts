/** Terms that are all constants, or objects of an exact type: whatever is not known is made up from a list of choices. */

import { plain } from '../../wasm/instr.js';
import { PAGE_BYTES } from '../../wasm/module.js';
import { O, type Op } from '../../wasm/ops.js';
import { isBottom } from '../../wasm/type-lattice.js';
import { Heap, heapOf, I32, isNullable, isRef, refType, unpacked, V128, type ValType } from '../../wasm/types.js';
import type { Change } from '../change.js';
import { type Steps, Undecided } from '../steps.js';
import { loadWidth, PER_MEMORY } from './algebra.js';
import { K, type Kind, type Term } from './term.js';
import { loadedType, PER_TYPE, Question, Terms } from './terms.js';

const MAX_PAGES = 0x10000;
const SUBTYPES_TRIED = 8;

export class MadeUpTerms extends Terms {
  private readonly answers = new Map<Term, Term>();
  private readonly pages: number[] = [];
  private used = 0;

  constructor(
    change: Change,
    steps: Steps,
    /** Lists of likely values. */
    private readonly pool: readonly (readonly bigint[])[],
    /** It grows from `random` when they run out. */
    private readonly choices: number[],
    private readonly random: () => number,
  ) {
    super(change, Infinity, 256, steps);
  }

  choose(count: number): number {
    this.choices[this.used] ??= this.random();
    return this.choices[this.used++] % count;
  }

  override unknown(type: ValType): Term {
    if (isRef(type)) return this.reference(type);
    const choice = this.choose(2 ** 32);
    const list = this.pool[choice % 5 < 2 ? 0 : 1];
    const isAny = choice % 5 === 4 || list.length === 0;
    const value = isAny ? BigInt(choice) * 0x9e3779b97f4a7c15f39cc0605cedc835n : list[(choice >>> 4) % list.length];
    return this.constant(type, value);
  }

  private reference(type: ValType): Term {
    if (isBottom(type) && !isNullable(type)) throw new Undecided('no such value');
    if (isBottom(type) || (isNullable(type) && this.choose(4) === 0)) return this.null;
    const { length } = this.types.module.types;
    const first = this.choose(length + 1);
    const others = Array.from({ length: SUBTYPES_TRIED }, (_, at) => (first + at) % (length + 1));
    const fitting = others.map((heap) =>
      this.types.of(this.change.before, refType(heap < length ? heap : Heap.i31, false)),
    );
    const exact = fitting.find((each) => this.types.isWithin(each, type)) ?? refType(heapOf(type), false);
    if (heapOf(exact) === Heap.i31) return this.i31(this.unknown(I32));
    const object = this.unique(K.symbol, exact);
    object.allocation = { maker: plain(O.nop), name: -1, fields: [], heap: undefined };
    return object;
  }

  override lookUp(kind: Kind, type: ValType, number: number, a?: Term, b?: Term, c?: Term): Term {
    if (kind === K.allowed) return this.one;
    if (kind === K.read && number === Question.memorySize) return this.int(type, this.pagesOf((b as Term).number));
    const question = this.make(kind, type, number, a, b, c);
    const owner =
      kind === K.field || kind === K.element ? this.types.module.types[heapOf((b as Term).type)] : undefined;
    const field = owner?.fields[kind === K.field ? number % PER_TYPE : 0];
    const answer =
      this.answers.get(question) ??
      this.unknown(field ? this.types.of(this.change.before, unpacked(field.type)) : type);
    this.answers.set(question, answer);
    return answer;
  }

  private pagesOf(memory: number): number {
    const { min, max = MAX_PAGES } = this.types.module.memories[memory];
    this.pages[memory] ??= Number(this.choose(3) === 0 ? min : max);
    return this.pages[memory];
  }

  override inBounds(address: Term, end: number, memory: number): Term {
    return this.i32(
      Number(Number(BigInt.asUintN(address.width, address.value)) + end <= this.pagesOf(memory) * PAGE_BYTES),
    );
  }

  override load(state: Term, address: Term, access: number): Term {
    const width = access % PER_MEMORY;
    const start = BigInt.asUintN(address.width, address.value);
    let bits = 0n;
    for (let at = width - 1; at >= 0; at--)
      bits = (bits << 8n) | this.byteAt(state, start + BigInt(at), access - width);
    return this.constant(loadedType(width), bits);
  }

  override sharedLoad(state: Term, address: Term, access: number): Term {
    return this.load(state, address, access);
  }

  private byteAt(from: Term, address: bigint, memory: number): bigint {
    let state = from;
    for (; state.kind === K.stored; state = state.a as Term) {
      this.steps.spend(1 / 8);
      const [place, value] = [state.b as Term, state.c as Term];
      const offset = address - BigInt.asUintN(place.width, place.value);
      const isWithin = state.number - loadWidth(state) === memory && offset >= 0n && offset < loadWidth(state);
      if (isWithin) return (value.value >> (8n * offset)) & 0xffn;
    }
    const word = this.lookUp(K.load, I32, memory, state, this.constant(V128, address / 4n));
    return (word.value >> (8n * (address % 4n))) & 0xffn;
  }

  override opaque(what: Op, lane: number, a: Term, b?: Term, c?: Term): Term {
    const value = super.opaque(what, lane, a, b, c);
    if (!value.isConstant) throw new Undecided('the engine may choose the result');
    return value;
  }
}
