/**
 * Runs two functions side by side on symbolic values, and shows that they make the same effects with the same operands,
 * in the same order, trap between the same two effects, and give the same results.
 *
 * Each side runs ahead to its next effect, open branch, join or loop. States that stand at the same pair of places are
 * merged, so the work grows with the code and not with its paths. A state stands for all runs that take its path, and
 * every way on from it is followed or shown impossible. So if no state ends in a mismatch, no run differs.
 */
import { Effect } from '../../wasm/effects.js';
import type { Instr } from '../../wasm/instr.js';
import { functionType } from '../../wasm/module.js';
import { O } from '../../wasm/ops.js';
import { Heap, refType } from '../../wasm/types.js';
import { pairKey } from '../change.js';
import type { SignatureChange } from '../claims.js';
import type { Block, Flow } from '../flow/flow.js';
import { Facts } from '../prove/facts.js';
import { Prover, QUICK, THOROUGH } from '../prove/prover.js';
import { K, STATE, type Term } from '../terms/term.js';
import type { Terms } from '../terms/terms.js';
import { Branches, isBranching, type Way } from './branches.js';
import { settle } from './checks.js';
import { type Action, actionOf, resultsOf, worldAfter } from './effects.js';
import { Globals } from './globals.js';
import { areInStep, hasHints, isBehind, sharingValues } from './hints.js';
import { Joins, withTwinsMatched } from './joins.js';
import { type Lessons, Loops } from './loops.js';
import { type Cursor, Machine, type Setting, type World } from './machine.js';
import { Escape } from './objects.js';
import type { State, Tools } from './state.js';

export interface Pair {
  left: Flow;
  right: Flow;
  signature: SignatureChange;
  lemmas: Map<string, boolean>;
}

/** What could not be shown alike. */
export class Mismatch {
  constructor(
    readonly what: 'traps' | 'effects' | 'operands' | 'results' | 'loops',
    readonly state: State,
    readonly terms: readonly Term[] = [],
  ) {}
}

export class Product {
  readonly tools: Tools;
  protected readonly machines: Record<'left' | 'right', Machine>;
  private readonly branches: Branches;
  private readonly joins: Joins;
  private readonly loops: Loops;
  /** By pair of places, and those in descending order. */
  private readonly waiting = new Map<number, State[]>();
  private readonly order: number[] = [];
  private visits = 0;

  constructor(
    protected readonly pair: Pair,
    terms: Terms,
    joins: Setting['joins'],
    lessons: Lessons,
  ) {
    const facts = new Facts(terms);
    const { before, after } = terms.change;
    const idle: Machine[] = [];
    const globals = new Globals((isBefore) => {
      idle[Number(isBefore)] ??= new Machine({ ...pair.left, registers: 0, constants: [] }, isBefore ? before : after, setting);
      return idle[Number(isBefore)];
    });
    this.tools = { terms, facts, prover: new Prover(terms, facts, hasHints(pair), pair.lemmas) };
    const setting: Setting = { terms, facts, globals, joins };
    if (hasHints(pair)) {
      setting.onValue = sharingValues(this.tools, pair.left);
      setting.isWary = joins !== 'never';
    }
    this.machines = { left: new Machine(pair.left, before, setting), right: new Machine(pair.right, after, setting) };
    this.branches = new Branches(this.tools, this.machines);
    this.joins = new Joins(this.tools);
    this.loops = new Loops(this.tools, lessons, hasHints(pair), pair.left);
  }

  /** Gives the first mismatch. */
  run(): Mismatch | undefined {
    this.start();
    for (let key = this.order.pop(); key !== undefined; key = this.order.pop()) {
      const arrivals = this.waiting.get(key) as State[];
      this.waiting.delete(key);
      const [{ left, right }] = arrivals;
      const isLast = left.block.next.length === 0 && right.block.next.length === 0;
      // What each arrival knows may decide a branch that the other side has passed.
      const isOpen = isBranching(right) || (isBranching(left) && this.machines.left.setting.isWary);
      const isAhead = isOpen && !left.block.stop && !right.block.stop && !areInStep(left.block, right.block);
      const isAskew = right.block.stop === 'join' && (left.block.stop ? !areInStep(left.block, right.block) : this.isChoosing(arrivals[0]));
      const isBackEdge = arrivals.length > 1 && (left.block.stop === 'header' || arrivals[0].mayLoop) && this.loops.isOpen(arrivals[0]);
      for (const state of arrivals.length === 1 || isLast || isAhead || isBackEdge ? arrivals : this.joins.merge(arrivals, isAskew)) {
        this.visits++;
        this.tools.facts.enter(state.path);
        const mismatch = this.visit(state);
        if (mismatch && !this.tools.prover.isImpossible()) return mismatch;
      }
    }
    return undefined;
  }

  private start(): void {
    const { terms, facts } = this.tools;
    const { left, right } = this.machines;
    const { signature } = this.pair;
    const world: World = [terms.unique(K.symbol, STATE), terms.unique(K.symbol, STATE), terms.unique(K.symbol, STATE)];
    left.world = right.world = world;
    const params = functionType(left.side.declarations, signature.before).params.map((type, at) => {
      const constant = signature.constants?.get(at);
      return constant ? left.constant(constant) : terms.unknown(terms.types.of(left.side, type));
    });
    const theirs = this.passedOn(signature, params);
    this.arrive({ left: left.start(world, params), right: right.start(world, theirs), world, path: facts.path });
  }

  private passedOn({ params }: SignatureChange, args: readonly Term[]): readonly Term[] {
    return params?.map((each) => (typeof each === 'number' ? args[each] : this.machines.right.constant(each))) ?? args;
  }

  /** The facts must be at the state's path. */
  private arrive(unsettled: State, from?: State): void {
    const hasNew = unsettled.left.checks !== from?.left.checks || unsettled.right.checks !== from.right.checks;
    const state = settle(this.tools, unsettled, hasNew ? QUICK : 0);
    const key = state.right.block.rank * this.pair.left.size + state.left.block.rank;
    if (this.waiting.get(key)?.push(state)) return;
    this.waiting.set(key, [state]);
    const { order } = this;
    let [low, high] = [0, order.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (order[middle] > key) low = middle + 1;
      else high = middle;
    }
    order.splice(low, 0, key);
  }

  private follow(state: State, ways: readonly Way[], received?: readonly (readonly Term[])[]): undefined {
    const { facts } = this.tools;
    const { path } = facts;
    const { world, mayLoop } = state;
    const move = (side: 'left' | 'right', to: Block | undefined, values?: readonly Term[]): Cursor =>
      to ? this.machines[side].advance(state[side], to, world, this.visits, values) : state[side];
    for (const { left, right, when } of ways) {
      facts.enter(path);
      if (when && facts.decide(when) === false) continue;
      if (when) facts.add(when);
      const next = { left: move('left', left, received?.[0]), right: move('right', right, received?.[1]), world, path, mayLoop };
      while (this.passesAlone(next)) {
        next.left = this.machines.left.advance(next.left, next.left.block.next[0], world, this.visits);
        next.mayLoop = true;
      }
      this.arrive(next, state);
    }
    return undefined;
  }

  /** Whether the left side is at a header that the right has not on this path. States must not be merged there. */
  private passesAlone({ left, right }: State): boolean {
    if (left.block.stop !== 'header' || !hasHints(this.pair)) return false;
    if (isBranching(right) && this.machines.right.decided(right.block, right.values[0])) return false;
    return right.block.stop === 'header' ? isBehind(left, right) : true;
  }

  /** Whether the left side is at a branch that the right has nowhere, so that it may still come to the right's join. */
  private isChoosing({ left }: State): boolean {
    return hasHints(this.pair) && isBranching(left) && !left.block.sources.some((source) => this.pair.right.branches.has(source));
  }

  protected waysFrom(state: State): Way[] {
    return this.branches.waysFrom(state);
  }

  protected visit(state: State): Mismatch | undefined {
    const { left, right } = state;
    const [ours, theirs] = [left.block, right.block];
    if (this.traps(left) && this.traps(right)) return undefined;
    if (ours.stop === 'join') {
      return this.follow(state, [{ left: ours.next[0], right: theirs.stop === 'join' && areInStep(ours, theirs) ? theirs.next[0] : undefined }]);
    }
    if (theirs.stop === 'join') return this.follow(state, this.isChoosing(state) ? this.waysFrom(state) : [{ right: theirs.next[0] }]);
    if (this.traps(left) || this.traps(right)) {
      const side = this.traps(left) ? 'right' : 'left';
      const other = state[side].block.exit === 'effect' ? this.withAction(state, side)[0] : state[side];
      if (this.failsOne(other.checks)) return undefined;
      if (!isBranching(other)) return new Mismatch('traps', state, other.checks);
    }
    if (ours.stop && theirs.stop && areInStep(ours, theirs)) return this.atCut(state, true, (start) => this.stepOver(start));
    const known = ours.stop && isBranching(right) ? this.machines.right.decided(theirs, right.values[0]) : undefined;
    if (known) return this.follow(state, [{ right: known }]);
    if (ours.stop || (theirs.stop && !isBranching(left))) return this.stepOver({ ...state, mayLoop: true });
    if (state.mayLoop && ours.exit === theirs.exit && ours.next.length > 0 && areInStep(ours, theirs)) {
      return this.atCut(state, false, (start) => this.visit(start));
    }
    if (isBranching(left) || isBranching(right)) return this.follow(state, this.waysFrom(state));
    if (ours.exit !== theirs.exit) return this.unlessBothTrap(state);
    return ours.exit === 'effect' ? this.atEffect(state) : this.atEnd(state);
  }

  private traps({ block, checks }: Cursor): boolean {
    return block.exit === 'trap' || checks.includes(this.tools.terms.zero);
  }

  private failsOne(checks: readonly Term[]): boolean {
    const { terms, prover } = this.tools;
    return checks.length > 0 && prover.holds(terms.not(terms.truth(checks.reduce((all, each) => terms.binary(K.and, all, each)))));
  }

  private unlessBothTrap(state: State): Mismatch | undefined {
    const fails = (side: 'left' | 'right'): boolean =>
      this.failsOne((state[side].block.exit === 'effect' ? this.withAction(state, side)[0] : state[side]).checks);
    return fails('left') && fails('right') ? undefined : new Mismatch('effects', state);
  }

  private withAction(state: State, side: 'left' | 'right'): [Cursor, Action] {
    const machine = this.machines[side];
    const { block, values } = state[side];
    const args = values.slice(0, block.args.length);
    return machine.withChecks(state[side], state.world, () => actionOf(machine, block.instr as Instr, args));
  }

  /** Before anything that can be seen or may never end: the state with no check left, or what ends its path. */
  private settled(state: State): State | Mismatch | undefined {
    const next = settle(this.tools, state, THOROUGH);
    const { left, right } = next;
    if (left.checks.length === 0 && right.checks.length === 0) return next;
    return this.failsOne(left.checks) && this.failsOne(right.checks) ? undefined : new Mismatch('traps', next, [...left.checks, ...right.checks]);
  }

  /** At a place where a cycle may be cut: a header of both sides, or the first exit of both after a header of one. */
  private atCut(arrival: State, isHeader: boolean, goOn: (state: State) => Mismatch | undefined): Mismatch | undefined {
    const matched = withTwinsMatched(this.tools, { ...arrival, mayLoop: false });
    if (!isHeader && !this.loops.isCycle(matched)) return goOn(matched);
    const entry = this.settled(matched);
    if (!entry || entry instanceof Mismatch) return entry;
    const state = this.loops.atHeader(entry, this.visits);
    return state === 'stalls' ? new Mismatch('loops', entry) : state && goOn(state);
  }

  protected stepOver(state: State): undefined {
    const [ours, theirs] = [state.left.block, state.right.block];
    return this.follow(state, [{ left: ours.stop && ours.next[0], right: theirs.stop && theirs.next[0] }]);
  }

  private unlike(objects: Escape, ours: readonly Term[], theirs: readonly Term[]): Term[] | undefined {
    if (ours.length !== theirs.length) return [];
    const at = ours.findIndex((value, place) => value !== theirs[place] && !objects.match(value, theirs[place]));
    return at < 0 ? undefined : [ours[at], theirs[at]];
  }

  private escapeFrom({ left, right, world }: State): Escape {
    return new Escape(this.tools.terms, this.tools.prover, left, right, world[2]);
  }

  private atEnd(arrival: State): Mismatch | undefined {
    const state = this.settled(arrival);
    if (!state || state instanceof Mismatch) return state;
    const { left, right } = state;
    const result = left.block.exit === 'return' ? this.pair.signature.result : undefined;
    if (result === 'unused') return undefined;
    const unlike = this.unlike(this.escapeFrom(state), left.values, result ? [this.machines.left.constant(result)] : right.values);
    return unlike && new Mismatch('results', state, unlike);
  }

  private atEffect(arrival: State): Mismatch | undefined {
    const { terms, facts } = this.tools;
    const [[left, ours], [right, theirs]] = [this.withAction(arrival, 'left'), this.withAction(arrival, 'right')];
    const state = this.settled({ ...arrival, left, right });
    if (!state || state instanceof Mismatch) return state;
    const isCall = ours.op === O.call;
    const changed = isCall ? terms.change.signatures?.get(pairKey(ours.first, theirs.first)) : undefined;
    if (ours.op !== theirs.op || ours.second !== theirs.second || (ours.first !== theirs.first && !changed)) {
      return new Mismatch('effects', state);
    }
    const objects = this.escapeFrom(state);
    const constants = [...(changed?.constants ?? [])];
    const unlike =
      this.unlike(objects, changed ? this.passedOn(changed, ours.args) : ours.args, theirs.args) ??
      this.unlike(objects, constants.map(([at]) => ours.args[at]), constants.map(([, each]) => this.machines.left.constant(each)));
    if (unlike) return new Mismatch('operands', state, unlike);

    const world = worldAfter(terms, state.world, { ...ours, args: ours.args.map(objects.resolve) });
    const next = { left: objects.after(state.left), right: objects.after(state.right), world, path: facts.path };
    const { cannotThrow, neverReturns } = terms.change.known;
    const [from, to] = [left.block, right.block];
    const isCaught = from.next.length > 1 || to.next.length > 1;
    const throws = isCaught && (ours.op.effects & Effect.throws) !== 0 && !(isCall && cannotThrow[ours.first]);
    const outcomes = this.outcomesOf(!(isCall && neverReturns[ours.first]), throws);
    if (outcomes.throws) {
      const exception = [terms.unknown(refType(Heap.exn, false))];
      const way = { left: from.next[1] ?? this.pair.left.uncaught, right: to.next[1] ?? this.pair.right.uncaught };
      this.follow(next, [way], [exception, exception]);
      facts.enter(next.path);
    }
    if (!outcomes.returns) return undefined;
    const results = resultsOf(terms, ours, from.instr as Instr).map((type) => terms.unknown(type));
    const given = changed?.result && changed.result !== 'unused' ? [this.machines.left.constant(changed.result)] : results;
    return this.follow(next, [{ left: from.next[0], right: to.next[0] }], [given, results]);
  }

  protected outcomesOf(returns: boolean, throws: boolean): { returns: boolean; throws: boolean } {
    return { returns, throws };
  }
}
