/**
 * Loops, by induction. At a header, the slots that start with equal values are taken to stay equal, and share one
 * symbol; some are taken not to change at all. Each back edge must bear that out. One that does not splits the classes,
 * and the comparison starts again with what it has learnt.
 */
import { Effect } from '../../wasm/effects.js';
import { isRef, type ValType } from '../../wasm/types.js';
import { type Block, bodyOfLoop } from '../flow/flow.js';
import { QUICK } from '../prove/prover.js';
import { possibleBits } from '../prove/zeros.js';
import { isInteger } from '../terms/algebra.js';
import { K, type Path, type Term } from '../terms/term.js';
import { Layout, type State, type Tools } from './state.js';

/** The group of the slots that keep their values. */
const UNCHANGED = 0;
const WORLD_WRITES = [Effect.writesMemory, Effect.writesGlobal, Effect.writesHeap];

/** What has been learnt of one loop, by slot. Slots of different groups are not always equal. */
interface Plan {
  groups: number[];
  types: ValType[];
  /** The bits that may be set. */
  masks: bigint[];
}

/** Lasts from one attempt to the next. */
export class Lessons {
  readonly plans = new Map<string, Plan>();
  groupCount = 2;
  /** Whether the current attempt has added to them, and so has shown nothing. */
  areNew = false;

  constructor(
    /** Whether the first guess is that nothing changes and that zero bits stay zero, which takes more attempts. */
    readonly isHopeful: boolean,
  ) {}
}

interface Class {
  value: Term;
  group: number;
  slots: number[];
}

interface Header {
  path: Path;
  visit: number;
  plan: Plan;
  classes: Class[];
}

/** Whether the loop writes each live register, and then each part of the world. */
function writtenIn(header: Block, { terms }: Tools): boolean[] {
  const written = new Set<number>();
  let effects = 0;
  for (const { steps, instr } of bodyOfLoop(header, terms.steps)) {
    for (const { outs } of steps) for (const register of outs) written.add(register);
    effects |= instr?.op.effects ?? 0;
  }
  return [...header.live.map((register) => written.has(register)), ...WORLD_WRITES.map((write) => (effects & write) !== 0)];
}

export class Loops {
  private readonly headers = new Map<string, Header[]>();
  /** The pairs of places at which only one side had a header, with the paths that went through them. */
  private readonly passed = new Map<string, Path[]>();

  constructor(
    private readonly tools: Tools,
    private readonly lessons: Lessons,
  ) {}

  private keyOf({ state, shape }: Layout): string {
    return `${state.left.block.rank} ${state.right.block.rank} ${shape}`;
  }

  /** Whether the comparison is inside a loop whose header is where the state stands. */
  isOpen(state: State): boolean {
    const { facts } = this.tools;
    facts.enter(state.path);
    return this.headers.get(this.keyOf(new Layout(state)))?.some(({ path }) => facts.includes(path)) ?? false;
  }

  /** Where one side has a header and the other has not: whether the state is to be taken as a header all the same. */
  isCycle(state: State): boolean {
    const { facts } = this.tools;
    const layout = new Layout(state);
    const key = this.keyOf(layout);
    if (this.lessons.plans.has(key)) return true;
    const paths = this.passed.get(key) ?? [];
    if (paths.some((path) => facts.includes(path))) {
      this.planFor(layout);
      this.lessons.areNew = true;
      return true;
    }
    this.passed.set(key, [...paths, facts.add()]);
    return false;
  }

  /** The state at the start of any round. Undefined for a back edge, and `stalls` if one side has not moved since. */
  atHeader(state: State, visit: number): State | 'stalls' | undefined {
    const { facts } = this.tools;
    const layout = new Layout(state);
    const key = this.keyOf(layout);
    const earlier = this.headers.get(key) ?? [];
    const header = earlier.find(({ path }) => facts.includes(path));
    if (header) {
      this.close(header, layout.values);
      return Math.min(state.left.movedAt, state.right.movedAt) < header.visit ? 'stalls' : undefined;
    }
    const plan = this.planFor(layout);
    const classes = this.classesOf(layout, plan);
    const values = [...layout.values];
    for (const each of classes.filter(({ group }) => group !== UNCHANGED)) {
      each.value = this.symbolFor(each, plan);
      for (const slot of each.slots) values[slot] = each.value;
    }
    const path = facts.add();
    this.headers.set(key, [...earlier, { path, visit, plan, classes }]);
    return layout.with(values, path);
  }

  private planFor(layout: Layout): Plan {
    const key = this.keyOf(layout);
    let plan = this.lessons.plans.get(key);
    if (plan) return plan;
    const { state, values, rightStart, worldStart } = layout;
    plan = { groups: values.map(() => UNCHANGED), types: [], masks: [] };
    this.lessons.plans.set(key, plan);
    const [left, right] = [state.left.block, state.right.block];
    if (this.lessons.isHopeful || left.stop !== 'header' || right.stop !== 'header') return plan;
    const [ours, theirs] = [writtenIn(left, this.tools), writtenIn(right, this.tools)];
    const written = [
      ...values.slice(0, rightStart).map((_, slot) => slot >= left.live.length || ours[slot]),
      ...values.slice(rightStart, worldStart).map((_, slot) => slot >= right.live.length || theirs[slot]),
      ...theirs.slice(right.live.length),
    ];
    plan.groups = written.map(Number);
    return plan;
  }

  private classesOf({ values, rightStart, worldStart }: Layout, { groups }: Plan): Class[] {
    const { facts, prover } = this.tools;
    const byKey = new Map<string, Class>();
    values.forEach((value, slot) => {
      if (value.kind === K.private) return;
      const group = groups[slot];
      const key = `${group} ${(group === UNCHANGED ? value : facts.find(value)).id}`;
      if (!byKey.get(key)?.slots.push(slot)) byKey.set(key, { value, group, slots: [slot] });
    });
    const classes = [...byKey.values()];
    const isRight = (slot: number): boolean => slot >= rightStart && slot < worldStart;
    const isLeftOnly = ({ slots }: Class): boolean => slots.every((slot) => slot < rightStart);
    for (const each of classes) {
      const isRightOnly = each.slots.every(isRight);
      if (each.group === UNCHANGED || !(isRightOnly || (this.lessons.isHopeful && isLeftOnly(each)))) continue;
      const others = classes.filter((other) => other !== each && other.group === each.group && other.slots.length > 0);
      const likely = isRightOnly ? others.filter(isLeftOnly) : [];
      const twin =
        others.find((other) => prover.equal(other.value, each.value, QUICK)) ??
        likely.find((other) => prover.equal(other.value, each.value));
      twin?.slots.push(...each.slots.splice(0));
    }
    return classes.filter(({ slots }) => slots.length > 0);
  }

  private symbolFor({ value, slots: [slot] }: Class, { types, masks }: Plan): Term {
    const { terms, facts } = this.tools;
    const type = isRef(value.type) ? terms.types.join(facts.typeOf(value), types[slot] ?? facts.typeOf(value)) : value.type;
    const symbol = terms.unique(K.symbol, type);
    if (this.lessons.isHopeful && isInteger(type)) symbol.possible = widened(possibleBits(value), masks[slot] ?? 0n);
    return symbol;
  }

  private close({ plan, classes }: Header, values: readonly Term[]): void {
    const { prover } = this.tools;
    const { lessons } = this;
    for (const { value, group, slots } of classes) {
      const parts = [{ value: group === UNCHANGED ? value : values[slots[0]], group }];
      for (const slot of slots) {
        const next = values[slot];
        let part = parts.find((each) => each.value === next) ?? parts.find((each) => prover.equal(each.value, next, QUICK));
        const isAlone = slots.every((other) => other === slot || values[other] !== next);
        if (!part && isAlone && group !== UNCHANGED) part = parts.find((each) => prover.equal(each.value, next));
        if (!part) parts.push((part = { value: next, group: lessons.groupCount++ }));
        if (part.group === group || plan.groups[slot] !== group) continue;
        plan.groups[slot] = part.group;
        lessons.areNew = true;
      }
      if (parts.length > 1) lessons.areNew = true;
      if (group !== UNCHANGED) for (const slot of slots) this.widen(plan, slot, value, values[slot]);
    }
  }

  /** Notes it if the symbol was taken to be narrower than what comes round. */
  private widen({ types, masks }: Plan, slot: number, symbol: Term, next: Term): void {
    const { terms, facts, prover } = this.tools;
    if (isRef(symbol.type) && !terms.types.isWithin(facts.typeOf(next), symbol.type)) {
      types[slot] = terms.types.join(types[slot] ?? next.type, facts.typeOf(next));
      this.lessons.areNew = true;
    }
    if (!this.lessons.isHopeful || !isInteger(symbol.type)) return;
    const possible = possibleBits(symbol);
    if ((possibleBits(next) & ~possible) === 0n) return;
    const outside = terms.binary(K.and, next, terms.constant(next.type, ~possible));
    if (prover.holds(terms.not(terms.truth(outside)), QUICK)) return;
    masks[slot] = widened(possibleBits(next), possible) | (masks[slot] ?? 0n);
    this.lessons.areNew = true;
  }
}

/** Few masks are tried, so that learning ends soon: from the lowest bit that was seen up to 1, 8, 16, 31, 32 or 64 bits. */
function widened(first: bigint, second: bigint): bigint {
  const bits = first | second;
  const top = [0n, 1n, 8n, 16n, 31n, 32n, 64n].find((length) => bits >> length === 0n) as bigint;
  return ((1n << top) - 1n) & -(bits & -bits);
}
