/** The check of one module pass, which keeps every index and may add functions at the end. */
import { decodeBody } from '../wasm/decode-code.js';
import type { Body } from '../wasm/instr.js';
import { firstBodyIndex, functionType, type Module } from '../wasm/module.js';
import { type Change, nameOf, pairKey } from './change.js';
import { type Doubt, FunctionCheck, formOfCode } from './check-function.js';
import type { Claims, InlinedCalls, SignatureChange } from './claims.js';
import type { Code } from './flow/from-code.js';
import { changedDeclaration, onlyTraps } from './module/declarations.js';
import { IdleCalls } from './module/idle-calls.js';
import { calledIndirectly, knowledgeOfModule } from './module/knowledge.js';
import { giveNames, sideOf } from './module/sides.js';
import { type EditedModule, sharedWithHost, usesOf } from './module/uses.js';

export interface PassDoubts {
  /** By function, before or afterwards. */
  functions: Map<number, Doubt>;
  /** What differs outside the bodies. */
  declaration: string | undefined;
}

const bytesOf = (module: Module, func: number): Uint8Array | undefined => module.bodies[func - firstBodyIndex(module)];

function changeOf(
  before: EditedModule,
  after: EditedModule,
  { merged, signatures, unobservedGlobals }: Claims,
): Change {
  const shared = sharedWithHost(before, 'global');
  const neverChanges = (global: number): boolean =>
    !after.globals[global].mutable && (!before.globals[global]?.mutable || !shared.has(global));
  const sides = { before: sideOf(before, neverChanges), after: sideOf(after, neverChanges) };
  if (merged.size > 0)
    giveNames(
      sides,
      before,
      after,
      { func: Int32Array.from(before.functions, (_, func) => merged.get(func) ?? func) },
      true,
    );
  const keyOf = (each: SignatureChange): string =>
    pairKey(nameOf(sides.before, 'func', each.before), nameOf(sides.after, 'func', each.after));
  return {
    ...sides,
    known: { ...knowledgeOfModule(before), arbitraryGlobals: new Set([...unobservedGlobals].filter(neverChanges)) },
    signatures: new Map(signatures.map((each) => [keyOf(each), each])),
  };
}

class PassCheck {
  readonly change: Change;
  private readonly decoded = new Map<Uint8Array, Body>();
  private readonly idleCalls: IdleCalls | undefined;
  /** The new functions that stand for no earlier one. */
  private readonly isHelper: (func: number) => boolean;

  constructor(
    private readonly before: EditedModule,
    private readonly after: EditedModule,
    private readonly claims: Claims,
  ) {
    this.change = changeOf(before, after, claims);
    this.idleCalls = claims.idleCalls.size > 0 ? new IdleCalls(before) : undefined;
    const targets = new Set(claims.signatures.map((each) => each.after));
    this.isHelper = (func) => func >= before.functions.length && !targets.has(func);
  }

  private body(module: Module, func: number): Body {
    const bytes = bytesOf(module, func) as Uint8Array;
    const body = this.decoded.get(bytes) ?? decodeBody(bytes);
    this.decoded.set(bytes, body);
    return body;
  }

  private earlier(func: number, inlined: InlinedCalls | undefined): Code {
    const expand = (at: number, callee: number): Code | undefined =>
      inlined?.has(at) && bytesOf(this.before, callee) ? this.earlier(callee, inlined.get(at)) : undefined;
    const [body, idle] = [this.body(this.before, func), this.claims.idleCalls.get(func)];
    return idle && this.idleCalls ? { body: this.idleCalls.without(body, idle) } : { body, expand };
  }

  private later(func: number, isThunk: boolean): Code {
    const expand = (_: number, callee: number): Code | undefined =>
      this.isHelper(callee) || (isThunk && callee >= this.before.functions.length)
        ? this.later(callee, false)
        : undefined;
    return { body: this.body(this.after, func), expand };
  }

  compare(pair: SignatureChange): Doubt | undefined {
    const { change, claims } = this;
    if (!bytesOf(this.before, pair.before) || !bytesOf(this.after, pair.after))
      return { isDifferent: true, reason: 'an import is like no other function' };
    const reason = claims.unchecked.get(pair.before);
    if (reason !== undefined) return { isDifferent: false, reason };
    const { params = functionType(this.before, pair.before).params } = pair;
    if (params.length !== functionType(this.after, pair.after).params.length)
      return { isDifferent: true, reason: 'it has other parameters' };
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

export function checkPass(before: EditedModule, after: EditedModule, claims: Claims): PassDoubts {
  const check = new PassCheck(before, after, claims);
  const functions = new Map<number, Doubt>();
  const indirect = calledIndirectly(after);
  const called = new Set(after.bodies.flatMap((body) => [...usesOf(body).callees]));
  const changed = new Map(
    claims.signatures.filter((each) => each.before === each.after).map((each) => [each.before, each]),
  );
  const pairs = claims.signatures.filter((each) => each.before !== each.after);
  for (const [gone, standIn] of claims.merged) pairs.push({ before: gone, after: standIn });
  for (let func = firstBodyIndex(before); func < before.functions.length; func++) {
    const body = bytesOf(before, func) as Uint8Array;
    const callsChanged = changed.size > 0 && [...usesOf(body).callees].some((callee) => changed.has(callee));
    const readsArbitrary = [...usesOf(body).readGlobals].some((global) =>
      check.change.known.arbitraryGlobals.has(global),
    );
    const isSame = !readsArbitrary && body === bytesOf(after, func) && before.functions[func] === after.functions[func];
    const isDead = onlyTraps(after, func) && !indirect.has(func) && !called.has(func);
    if ((isSame && !callsChanged && !changed.has(func)) || isDead) continue;
    if (changed.has(func) && indirect.has(func))
      functions.set(func, { isDifferent: false, reason: 'not all of its calls are in sight' });
    else pairs.push(changed.get(func) ?? { before: func, after: func });
  }
  for (const pair of pairs) {
    const doubt = check.compare(pair);
    if (doubt) functions.set(pair.before, doubt).set(pair.after, doubt);
  }
  return { functions, declaration: changedDeclaration(before, after, check.change, claims.fillsEmptySlots) };
}
