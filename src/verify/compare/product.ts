/**
 * Runs two functions side by side on symbolic values, and shows that they make the same effects with the same operands,
 * in the same order, trap between the same two effects, and give the same results.
 *
 * Each side runs ahead to its next effect, open branch, join or loop. States that stand at the same pair of places are
 * merged, so the work grows with the code and not with its paths. A state stands for all runs that take its path, and
 * every way on from it is followed or shown impossible. So if no state ends in a mismatch, no run differs. Which side
 * moves next, and which states are merged, only decides whether a proof is found.
 */
import { Effect } from '../../wasm/effects.js';
import type { Instr } from '../../wasm/instr.js';
import { functionType } from '../../wasm/module.js';
import { O } from '../../wasm/ops.js';
import { Heap, refType } from '../../wasm/types.js';
import type { SignatureChange } from '../claims.js';
import type { Block, Flow } from '../flow/flow.js';
import type { Lemmas } from '../prove/by-bits.js';
import { Facts } from '../prove/facts.js';
import { QUICK } from '../prove/inquiry.js';
import { Prover } from '../prove/prover.js';
import { K, STATE, type Term } from '../terms/term.js';
import type { Terms } from '../terms/terms.js';
import { Agenda } from './agenda.js';
import { Branches, isBranching, type Way } from './branches.js';
import { settle } from './checks.js';
import { resultsOf } from './effects.js';
import type { World } from './evaluator.js';
import { Globals } from './globals.js';
import { areInStep, hasHints, isBehind, isGoneFrom, sharingValues } from './hints.js';
import { Joins, withTwinsMatched } from './joins.js';
import { type Invariants, Loops } from './loops.js';
import { type Cursor, Machine, type Setting } from './machine.js';
import { Mismatch, Observer } from './observe.js';
import type { State, Tools } from './state.js';

const MOST_ROUNDS_ALONE = 3;

export interface Pair {
  left: Flow;
  right: Flow;
  signature: SignatureChange;
  lemmas: Lemmas;
}

export class Product {
  private readonly tools: Tools;
  private readonly machines: Record<'left' | 'right', Machine>;
  private readonly observer: Observer;
  private readonly branches: Branches;
  private readonly joins: Joins;
  private readonly loops: Loops;
  private readonly agenda: Agenda;
  private readonly hasHints: boolean;
  /** By the visit at which the left side last moved, and a header of the right: how often that has been passed since. */
  private readonly roundsAlone = new Map<string, number>();
  private visits = 0;

  constructor(
    private readonly pair: Pair,
    terms: Terms,
    joins: Setting['joins'],
    invariants: Invariants,
  ) {
    const facts = new Facts(terms);
    const { before, after } = terms.change;
    this.hasHints = hasHints(pair);
    this.tools = { terms, facts, prover: new Prover(terms, facts, this.hasHints, pair.lemmas), unproved: new Map() };
    const globals = new Globals((side) => new Machine({ ...pair.left, registers: 0, constants: [] }, side, setting));
    const onValue = this.hasHints ? sharingValues(this.tools, pair) : undefined;
    const setting: Setting = { terms, facts, globals, joins, onValue, isWary: this.hasHints && joins !== 'never' };
    this.machines = { left: new Machine(pair.left, before, setting), right: new Machine(pair.right, after, setting) };
    this.observer = new Observer(this.tools, this.machines);
    this.branches = new Branches(this.tools, this.machines);
    this.joins = new Joins(this.tools);
    this.loops = new Loops(this.tools, invariants, this.hasHints, pair.left);
    this.agenda = new Agenda(pair.left.size);
  }

  /** Gives the first mismatch. */
  run(): Mismatch | undefined {
    const { facts, prover } = this.tools;
    this.start();
    for (let arrivals = this.agenda.next(); arrivals; arrivals = this.agenda.next()) {
      for (const state of arrivals.length > 1 ? this.merged(arrivals) : arrivals) {
        this.visits++;
        facts.enter(state.path);
        const mismatch = this.visit(state);
        if (mismatch && !prover.isImpossible()) return mismatch;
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
    const [ours, theirs] = [left.start(world, params), right.start(world, this.observer.passedOn(signature, params))];
    this.agenda.add(settle(this.tools, { left: ours, right: theirs, world, path: facts.path, mayLoop: false }, QUICK));
  }

  private merged(arrivals: State[]): State[] {
    const [first] = arrivals;
    const [ours, theirs] = [first.left.block, first.right.block];
    if (ours.next.length === 0 && theirs.next.length === 0) return arrivals;
    // What each arrival knows may decide a branch that the other side has passed.
    const isOpen = isBranching(first.right) || (isBranching(first.left) && this.machines.left.setting.isWary);
    if (isOpen && !ours.stop && !theirs.stop && !areInStep(ours, theirs)) return arrivals;
    if ((ours.stop === 'header' || first.mayLoop) && this.loops.isOpen(first)) return arrivals;
    const isEarly = theirs.stop === 'join' && (ours.stop ? !areInStep(ours, theirs) : this.isChoosing(first));
    return this.joins.merge(arrivals, isEarly);
  }

  protected visit(state: State): Mismatch | undefined {
    const { observer } = this;
    const { left, right } = state;
    const [ours, theirs] = [left.block, right.block];
    const [weTrap, theyTrap] = [observer.plainlyTraps(left), observer.plainlyTraps(right)];
    // Engines tell an `unreachable` from the trap of an instruction, so the other side has to come to one too.
    const waiting =
      ours.exit === theirs.exit ? undefined : ours.exit === 'trap' ? left : theirs.exit === 'trap' && right;
    const needsUnreachable = waiting && observer.reachesUnreachable(waiting);
    if (weTrap && theyTrap && !needsUnreachable) return undefined;
    if (ours.stop === 'join' || theirs.stop === 'join') return this.follow(state, this.waysFromJoin(state));
    if (needsUnreachable) {
      const other = waiting === left ? 'right' : 'left';
      if (!isBranching(state[other]))
        return new Mismatch(observer.traps(state, other) || (weTrap && theyTrap) ? 'kind of trap' : 'traps', state);
    } else if (weTrap || theyTrap) {
      const other = weTrap ? 'right' : 'left';
      if (observer.traps(state, other)) return undefined;
      if (!isBranching(state[other])) return new Mismatch('traps', state);
    }
    if (ours.stop || (theirs.stop && !isBranching(left))) return this.atHeader(state);
    if (state.mayLoop && ours.exit === theirs.exit && ours.next.length > 0 && areInStep(ours, theirs)) {
      return this.atCut(state, false, (start) => this.visit(start));
    }
    if (isBranching(left) || isBranching(right)) return this.follow(state, this.waysFrom(state));
    if (ours.exit === theirs.exit)
      return ours.exit === 'effect' ? this.atEffect(state) : observer.matchEnd(state, this.pair.signature);
    return observer.traps(state, 'left') && observer.traps(state, 'right') ? undefined : new Mismatch('effects', state);
  }

  protected waysFrom(state: State): Way[] {
    return this.branches.waysFrom(state);
  }

  private waysFromJoin(state: State): Way[] {
    const [ours, theirs] = [state.left.block, state.right.block];
    if (ours.stop !== 'join') return this.isChoosing(state) ? this.waysFrom(state) : [{ right: theirs.next[0] }];
    return [
      { left: ours.next[0], right: theirs.stop === 'join' && areInStep(ours, theirs) ? theirs.next[0] : undefined },
    ];
  }

  /** Whether the left side is at a branch that the right has nowhere, so that it may still come to the right's join. */
  private isChoosing({ left }: State): boolean {
    return this.hasHints && isBranching(left) && isGoneFrom(this.pair.right, left.block);
  }

  /** The facts must be at the path from which the ways start. */
  private follow(state: State, ways: readonly Way[], received?: readonly (readonly Term[])[]): undefined {
    const { facts } = this.tools;
    const { path } = facts;
    const { world, mayLoop } = state;
    const { machines, visits } = this;
    for (const { left, right, when } of ways) {
      facts.enter(path);
      if (when && facts.decide(when) === false) continue;
      if (when) facts.add(when);
      const ours = left ? machines.left.advance(state.left, left, world, visits, received?.[0]) : state.left;
      const theirs = right ? machines.right.advance(state.right, right, world, visits, received?.[1]) : state.right;
      const next = { left: ours, right: theirs, world, path, mayLoop };
      while (this.passesAlone(next)) {
        next.left = machines.left.advance(next.left, next.left.block.next[0], world, visits);
        next.mayLoop = true;
      }
      const hasNewChecks = next.left.checks !== state.left.checks || next.right.checks !== state.right.checks;
      this.agenda.add(settle(this.tools, next, hasNewChecks ? QUICK : 0));
    }
    return undefined;
  }

  /** Whether the left side is at a header that the right has not on this path. States must not be merged there. */
  private passesAlone({ left, right }: State): boolean {
    if (left.block.stop !== 'header' || !this.hasHints || this.decidedOnRight(right)) return false;
    return right.block.stop !== 'header' || isBehind(left, right);
  }

  private decidedOnRight(right: Cursor): Block | undefined {
    return isBranching(right) ? this.machines.right.decided(right.block, right.values[0]) : undefined;
  }

  private atHeader(state: State): Mismatch | undefined {
    const [ours, theirs] = [state.left.block, state.right.block];
    if (ours.stop && theirs.stop && areInStep(ours, theirs))
      return this.atCut(state, true, (start) => this.stepOver(start));
    const known = this.decidedOnRight(state.right);
    if (known) return this.follow(state, [{ right: known }]);
    // No pass makes a loop, so the right side goes round one alone only on a path that cannot be taken.
    const key = `${state.left.movedAt} ${theirs.rank}`;
    const rounds = ours.stop ? 0 : (this.roundsAlone.get(key) ?? 0) + 1;
    this.roundsAlone.set(key, rounds);
    return rounds > MOST_ROUNDS_ALONE ? new Mismatch('loops', state) : this.stepOver({ ...state, mayLoop: true });
  }

  /** At a place where a cycle may be cut: a header of both sides, or the first exit of both after a header of one. */
  private atCut(arrival: State, isHeader: boolean, goOn: (state: State) => Mismatch | undefined): Mismatch | undefined {
    const matched = withTwinsMatched(this.tools, { ...arrival, mayLoop: false });
    if (!isHeader && !this.loops.isCycle(matched)) return goOn(matched);
    const entry = this.observer.settled(matched);
    if (!entry || entry instanceof Mismatch) return entry;
    const state = this.loops.atHeader(entry, this.visits);
    return state === 'stalls' ? new Mismatch('loops', entry) : state && goOn(state);
  }

  protected stepOver(state: State): undefined {
    const [ours, theirs] = [state.left.block, state.right.block];
    return this.follow(state, [{ left: ours.stop && ours.next[0], right: theirs.stop && theirs.next[0] }]);
  }

  private atEffect(arrival: State): Mismatch | undefined {
    const { terms, facts } = this.tools;
    const matched = this.observer.matchEffect(arrival);
    if (!matched || matched instanceof Mismatch) return matched;
    const { state, action, constant } = matched;
    const { cannotThrow, neverReturns } = terms.change.known;
    const [ours, theirs] = [state.left.block, state.right.block];
    const isCall = action.op === O.call;
    // An exception that neither side catches leaves both alike.
    const isCaught = (ours.next.length > 1 || theirs.next.length > 1) && (action.op.effects & Effect.throws) !== 0;
    const { returns, throws } = this.outcomesOf(
      !(isCall && neverReturns[action.first]),
      isCaught && !(isCall && cannotThrow[action.first]),
    );
    if (throws) {
      const exception = [terms.unknown(refType(Heap.exn, false))];
      const way = { left: ours.next[1] ?? this.pair.left.uncaught, right: theirs.next[1] ?? this.pair.right.uncaught };
      this.follow(state, [way], [exception, exception]);
      facts.enter(state.path);
    }
    if (!returns) return undefined;
    const results = resultsOf(terms, action, ours.instr as Instr);
    return this.follow(
      state,
      [{ left: ours.next[0], right: theirs.next[0] }],
      [constant ? [constant] : results, results],
    );
  }

  protected outcomesOf(returns: boolean, throws: boolean): { returns: boolean; throws: boolean } {
    return { returns, throws };
  }
}
