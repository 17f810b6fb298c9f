/** The check of one module pass, which keeps every index and may add functions at the end. */
import { firstBodyIndex, functionType } from '../wasm/module.js';
import { type Change, nameOf, pairKey } from './change.js';
import { FunctionCheck, formOfCode, type ProofFailure } from './check-function.js';
import type { Claims, InlinedCalls, SignatureChange } from './claims.js';
import type { Code } from './flow/from-code.js';
import type { Assumptions } from './module/compare-instantiation.js';
import { copiesAlike } from './module/cut-copies.js';
import { changedDeclaration, type Sides, sharesDeclarations } from './module/declarations.js';
import { IdleCalls } from './module/idle-calls.js';
import { calledIndirectly, knowledgeOfModule } from './module/knowledge.js';
import { isSameCode } from './module/same-code.js';
import { giveNames, sideOf } from './module/sides.js';
import {
  type AnyBody,
  bodiesOf,
  bodyOf,
  codeOf,
  type EditedModule,
  onlyTraps,
  sharedWithHost,
  type Uses,
  usesOf,
} from './module/uses.js';

export interface PassFailures {
  /** By function, before or afterwards. */
  functions: Map<number, ProofFailure>;
  /** What differs outside the bodies. */
  declaration: string | undefined;
}

export interface PassOptions extends Assumptions {
  /** Otherwise, only the functions are compared whose change has to do with globals, tables or segments. */
  verify: boolean;
}

const STRICT: PassOptions = { verify: true, zeroFilledMemory: false, trapsNeverHappen: false };

const different = (reason: string): ProofFailure => ({ isDifferent: true, reason });
const undecided = (reason: string): ProofFailure => ({ isDifferent: false, reason });

function sidesOf(
  before: EditedModule,
  after: EditedModule,
  { merged }: Claims,
  hasValue: (global: number) => boolean,
): Sides {
  const sides = { before: sideOf(before, hasValue), after: sideOf(after, hasValue) };
  const func = merged.size > 0 ? Int32Array.from(before.functions, (_, id) => merged.get(id) ?? id) : undefined;
  giveNames(sides, before, after, { func }, true);
  return sides;
}

function changeOf(before: EditedModule, after: EditedModule, claims: Claims): Change {
  const shared = sharedWithHost(before, 'global');
  const neverChanges = (global: number): boolean =>
    !after.globals[global].mutable && (!before.globals[global]?.mutable || !shared.has(global));
  const sides = sidesOf(before, after, claims, neverChanges);
  const keyOf = (each: SignatureChange): string =>
    pairKey(nameOf(sides.before, 'func', each.before), nameOf(sides.after, 'func', each.after));
  const arbitraryGlobals = new Set([...claims.unobservedGlobals].filter(neverChanges));
  return {
    ...sides,
    known: { ...knowledgeOfModule(before), arbitraryGlobals },
    signatures: new Map(claims.signatures.map((each) => [keyOf(each), each])),
  };
}

const isAmong = (items: Iterable<number>, set: { has(item: number): boolean; size: number }): boolean =>
  set.size > 0 && [...items].some((item) => set.has(item));

function usesSameState(ours: Uses, theirs: Uses): boolean {
  const sameSet = (a: Set<number>, b: Set<number>): boolean => a.size === b.size && [...a].every((item) => b.has(item));
  const sameCount = (list: 'indirectCalls' | 'readSegments' | 'droppedData'): boolean =>
    ours[list].length === theirs[list].length;
  const usesSameGlobals =
    sameSet(ours.readGlobals, theirs.readGlobals) && sameSet(ours.writtenGlobals, theirs.writtenGlobals);
  return usesSameGlobals && sameCount('indirectCalls') && sameCount('readSegments') && sameCount('droppedData');
}

class PassCheck {
  readonly failures = new Map<number, ProofFailure>();
  /** Enough for the declarations. A proof needs `change`, which takes longer to make. */
  readonly sides: Sides;
  private change: Change | undefined;
  private idleCalls: IdleCalls | undefined;
  /** By function: how its signature has changed. */
  private readonly resigned: Map<number, SignatureChange>;
  private readonly standIns: Set<number>;
  private reachable: { indirect: Set<number>; called: Set<number> } | undefined;

  constructor(
    private readonly before: EditedModule,
    private readonly after: EditedModule,
    private readonly claims: Claims,
  ) {
    const { signatures } = claims;
    this.sides = sidesOf(before, after, claims, () => false);
    this.resigned = new Map(signatures.filter((each) => each.before === each.after).map((each) => [each.before, each]));
    this.standIns = new Set(signatures.map((each) => each.after));
  }

  private get reach(): { indirect: Set<number>; called: Set<number> } {
    const { after } = this;
    this.reachable ??= {
      indirect: calledIndirectly(after, this.sides.after),
      called: new Set(bodiesOf(after).flatMap((body) => [...usesOf(body).callees])),
    };
    return this.reachable;
  }

  /** Compares a function with what it has become, unless nothing that it depends on has changed, or nothing calls it. */
  checkFunction(func: number): void {
    const { before, after, resigned } = this;
    const body = bodyOf(before, func) as AnyBody;
    const isRetyped = before.functions[func] !== after.functions[func] || resigned.has(func);
    if (!isRetyped && body === bodyOf(after, func) && !this.meansOtherwise(body)) return;
    const isDead = onlyTraps(after, func) && !this.reach.indirect.has(func) && !this.reach.called.has(func);
    if (isDead) return;
    if (isRetyped && this.reach.indirect.has(func))
      this.failures.set(func, different('its type can be seen, and has changed'));
    else this.checkPair(resigned.get(func) ?? { before: func, after: func });
  }

  checkPair(pair: SignatureChange): void {
    const failure = this.compare(pair);
    if (failure) this.failures.set(pair.before, failure).set(pair.after, failure);
  }

  /** One function may stand in for another only if no cast or indirect call can tell them apart. */
  checkMerge(gone: number, standIn: number): void {
    const { before, after, sides } = this;
    if (nameOf(sides.before, 'type', before.functions[gone]) === nameOf(sides.after, 'type', after.functions[standIn]))
      this.checkPair({ before: gone, after: standIn });
    else this.failures.set(gone, different('it is merged with one of another type'));
  }

  /** Whether the same instructions may do something else afterwards. */
  private meansOtherwise(body: AnyBody): boolean {
    const { resigned, claims } = this;
    if (resigned.size + claims.unobservedGlobals.size === 0) return false;
    const { callees, readGlobals } = usesOf(body);
    return isAmong(callees, resigned) || isAmong(readGlobals, claims.unobservedGlobals);
  }

  private earlier(func: number, inlined: InlinedCalls | undefined): Code {
    const { before } = this;
    const expand = (at: number, callee: number): Code | undefined =>
      inlined?.has(at) && bodyOf(before, callee) ? this.earlier(callee, inlined.get(at)) : undefined;
    const [body, idle] = [codeOf(before, func), this.claims.idleCalls.get(func)];
    if (!idle) return { body, expand };
    this.idleCalls ??= new IdleCalls(before);
    return { body: this.idleCalls.without(body, idle) };
  }

  /** A new function is read in the place of its call, unless it stands for an earlier one and the caller is no thunk. */
  private later(func: number, isThunk: boolean): Code {
    const expand = (_: number, callee: number): Code | undefined =>
      callee >= this.before.functions.length && (isThunk || !this.standIns.has(callee))
        ? this.later(callee, false)
        : undefined;
    return { body: codeOf(this.after, func), expand };
  }

  private compare(pair: SignatureChange): ProofFailure | undefined {
    const { before, after, claims } = this;
    const body = bodyOf(before, pair.before);
    if (!body || !bodyOf(after, pair.after)) return different('an import is like no other function');
    const reason = claims.unchecked.get(pair.before);
    if (reason !== undefined) return undecided(reason);
    const { params = functionType(before, pair.before).params } = pair;
    if (params.length !== functionType(after, pair.after).params.length) return different('it has other parameters');
    const isPlain = !pair.params && !pair.constants && !pair.result && !this.meansOtherwise(body);
    if (isPlain && isSameCode(before, after, this.sides, codeOf(before, pair.before), codeOf(after, pair.after)))
      return undefined;
    this.change ??= changeOf(before, after, claims);
    const { change } = this;
    const left = formOfCode(
      this.earlier(pair.before, claims.inlined.get(pair.before)),
      pair.before,
      change.before.declarations,
    );
    const right = formOfCode(
      this.later(pair.after, claims.thunks.has(pair.after)),
      pair.after,
      change.after.declarations,
    );
    return new FunctionCheck(change, pair).compare(left, right, 'rewritten');
  }
}

/** The passive data segments with new content, and the functions that read them. Those must make up for it. */
function recutData(before: EditedModule, after: EditedModule): { segments: Set<number>; readers: Set<number> } {
  const isRecut = (id: number): boolean =>
    before.data[id].mode === 'passive' &&
    after.data[id]?.mode === 'passive' &&
    Buffer.compare(before.data[id].bytes, after.data[id].bytes) !== 0;
  const segments = new Set([...before.data.keys()].filter(isRecut));
  const readers = new Set<number>();
  for (const [at, body] of segments.size > 0 ? bodiesOf(before).entries() : []) {
    if (usesOf(body).readSegments.some(([space, id]) => space === 'data' && segments.has(id)))
      readers.add(firstBodyIndex(before) + at);
  }
  return { segments, readers };
}

export function checkPass(before: EditedModule, after: EditedModule, claims: Claims, options = STRICT): PassFailures {
  const check = new PassCheck(before, after, claims);
  const functions = check.failures;
  const retyped = before.types.findIndex(
    (_, type) => nameOf(check.sides.before, 'type', type) !== check.sides.after.names.type?.[type],
  );
  if (retyped >= 0) return { functions, declaration: `type ${retyped}` };
  const { segments, readers } = recutData(before, after);
  const wrongReader = [...readers].find((func) => !copiesAlike(before, after, func, segments));
  if (wrongReader !== undefined) return { functions, declaration: `the data that function ${wrongReader} copies` };
  const fillsSlots = options.trapsNeverHappen && claims.fillsEmptySlots;
  const keepsDeclarations = sharesDeclarations(before, after);
  const declaration = keepsDeclarations
    ? undefined
    : changedDeclaration(before, after, check.sides, { ...options, trapsNeverHappen: fillsSlots }, segments);
  const movesCode =
    claims.inlined.size + claims.signatures.length > 0 || after.functions.length > before.functions.length;
  if (declaration || (movesCode && !options.verify)) return { functions, declaration };

  for (const pair of claims.signatures) if (pair.before !== pair.after) check.checkPair(pair);
  for (const [gone, standIn] of claims.merged) check.checkMerge(gone, standIn);
  for (let func = firstBodyIndex(before); func < before.functions.length; func++) {
    const [ours, theirs] = [bodyOf(before, func), bodyOf(after, func)] as AnyBody[];
    const isWanted =
      options.verify ||
      !keepsDeclarations ||
      (ours !== theirs && (onlyTraps(after, func) || !usesSameState(usesOf(ours), usesOf(theirs))));
    // Renumbering refuses a use of a removed function. Only `verify` has to know that before its code is inlined.
    const isGone = !options.verify && after.removed?.func.has(func);
    if (isWanted && !isGone && !readers.has(func)) check.checkFunction(func);
    if (fillsSlots && !keepsDeclarations && usesOf(ours).indirectCalls.length > 0 && !functions.has(func))
      functions.set(func, undecided('no proof for its traps, which a flag may change'));
  }
  return { functions, declaration };
}
