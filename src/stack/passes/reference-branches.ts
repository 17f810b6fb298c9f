/**
 * Joins a test of a reference, the branch on it and the next read of it into one `br_on_*`.
 *
 *   tee 1; ref.is_null; br_if 0; get 1; ref.as_non_null   →   br_on_null 0
 *   tee 1; ref.is_null; if; A; throw; end; get 1          →   block (result T); br_on_non_null 0; A; throw; end
 */

import { castInstr, targetOf } from '../../wasm/gc.js';
import { type Instr, instr, plain, sameInstr } from '../../wasm/instr.js';
import { O } from '../../wasm/ops.js';
import { branchHint } from '../../wasm/origin.js';
import { latticeOf } from '../../wasm/type-lattice.js';
import { notNull, orNull, type ValType } from '../../wasm/types.js';
import type { Code } from '../edit/code.js';
import { Liveness } from '../edit/is-live.js';
import type { Node, Scope } from '../edit/node.js';
import { operandStart } from '../edit/walk.js';
import { redirect } from './branches.js';
import { keepValue, replaceReader } from './keep-on-stack.js';

/** A test of a local, and what branches on it. */
interface Site {
  code: Code;
  liveness: Liveness;
  /** The `local.get` or `local.tee`. */
  source: Node;
  local: number;
  test: Node;
  /** An `if` or a `br_if`, with `i32.eqz` before it if `isNegated`. */
  user: Node;
  isNegated: boolean;
}

/** Takes away the test and puts a branch to `label` in its place. */
function replaceTest({ code, test, user, isNegated }: Site, branch: Instr, label: Scope): Node {
  if (isNegated) code.remove(user.prev);
  const node = code.replace(test, branch, [label]);
  if (user.scope) code.unwrap(user.scope);
  else code.remove(user);
  return node;
}

/** A block from the start of the tested operand to the end of the `if`. */
function blockAround({ code, test, user }: Site, result?: ValType): Scope | undefined {
  const start = operandStart(test);
  const block = start && code.wrap(O.block, start, user.after);
  if (block && result !== undefined) code.retype(block, result);
  return block;
}

/** Hands the value on the stack before `point` to a later reader of the local, and gives what follows that reader. */
function handOver({ code, local, liveness }: Site, point: Node): Node | undefined {
  const store = code.insert(instr(O.localSet, local), point);
  const reader = replaceReader(code, store, liveness);
  code.remove(store);
  return reader?.next;
}

/** The node after a read of the local at `first`, and after the null check of that, if they are there. */
function afterRead({ local }: Site, first: Node): Node | undefined {
  if (!first.reads(local)) return undefined;
  return first.next.op === O.refAsNonNull ? first.next.next : first.next;
}

function removeRange(code: Code, first: Node, stop: Node): void {
  for (let node = first; node !== stop; node = node.next) code.remove(node);
}

/** The code for a reference that is not null comes next, or is the one arm of the `if`. */
function formOnNull(site: Site): Scope | undefined {
  const { code, user, isNegated } = site;
  if (user.scope ? !isNegated || !user.scope.isVoid || user.scope.otherwise : isNegated) return undefined;
  const label = user.scope ? blockAround(site) : user.target;
  const next = label && handOver(site, replaceTest(site, plain(O.brOnNull), label).next);
  if (next?.op === O.refAsNonNull) code.remove(next);
  return next && label;
}

/** `if` not null, branch with it. */
function formCarrying(site: Site): Scope | undefined {
  const { code, user, isNegated } = site;
  const { scope } = user;
  const jump = scope?.isVoid && !scope.otherwise && isNegated ? afterRead(site, user.next) : undefined;
  if (jump?.op !== O.br || jump.next !== scope?.end || jump.target.arity !== 1) return undefined;
  removeRange(code, user.next, jump.next);
  replaceTest(site, plain(O.brOnNonNull), jump.target);
  return jump.target;
}

/** One arm of the `if` gives the reference itself, and the other something in place of null. */
function formDefault(site: Site): Scope | undefined {
  const { code, user, isNegated } = site;
  const { scope } = user;
  if (!scope?.otherwise || scope.results !== 1) return undefined;
  const [first, stop] = isNegated ? [user.next, scope.otherwise] : [scope.otherwise.next, scope.end];
  const block = afterRead(site, first) === stop ? blockAround(site, scope.type) : undefined;
  if (!block) return undefined;
  removeRange(code, first, stop);
  replaceTest(site, plain(O.brOnNonNull), block);
  return block;
}

/** The one arm of the `if` deals with null: it never goes on, or it ends by storing something else in the local. */
function formOnNonNull(site: Site): Scope | undefined {
  const { code, liveness, local, user, isNegated } = site;
  const { scope } = user;
  if (!scope?.isVoid || scope.otherwise || scope.branches.size > 0 || isNegated) return undefined;
  const last = scope.end.prev;
  const { type } = code.locals[local];
  const stores = last.op === O.localSet && last.writes(local);
  const block = stores || last.op.ends ? blockAround(site, stores ? type : notNull(type)) : undefined;
  if (!block) return undefined;
  replaceTest(site, plain(O.brOnNonNull), block);
  if (stores) {
    code.remove(last);
    keepValue(code, code.insert(last.instr, block.end.next), liveness);
    return block;
  }
  const next = handOver(site, block.end.next);
  if (next?.op === O.refAsNonNull) code.remove(next);
  return next && block;
}

/** The one arm of the `if` never goes on, and either it or what follows casts to the type that was tested. */
function formOnCast(site: Site): Scope | undefined {
  const { code, local, test, user, isNegated } = site;
  const { scope } = user;
  if (!scope?.isVoid || scope.otherwise || scope.branches.size > 0 || !scope.end.prev.op.ends) return undefined;
  const [from, to] = [orNull(code.locals[local].type), targetOf(test.instr)];
  const block = latticeOf(code.module).matches(to, from) && blockAround(site, isNegated ? to : from);
  if (!block) return undefined;
  const branch = replaceTest(site, instr(isNegated ? O.brOnCast : O.brOnCastFail, 0, 0, 0, 0, [from, to]), block);
  if (!isNegated) code.insert(plain(O.drop), block.end.next);
  const next = handOver(site, (isNegated ? block.end : branch).next);
  if (!next || !sameInstr(next.instr, castInstr(to))) return undefined;
  code.remove(next);
  return block;
}

function tryForm(site: Site, form: (site: Site) => Scope | undefined): boolean {
  const { code, liveness, source, local, user } = site;
  let label: Scope | undefined;
  const kept = code.attempt(() => {
    label = form(site);
    // Liveness cannot follow the branches to an `if` that is gone.
    if (label && source.op === O.localTee && !user.scope?.branches.size && !liveness.isLive(local, source.next)) {
      code.remove(source);
    }
    return label !== undefined && code.saved > 0;
  });
  if (!kept || !label) return false;
  label.pinned = label !== code.root;
  if (user.scope) redirect(code, user.scope, label);
  return true;
}

export function formReferenceBranches(code: Code): void {
  if (!code.target.features.has('function-references')) return;
  const liveness = new Liveness(code);
  const sites: Site[] = [];
  for (let test = code.root.open.next; test !== code.root.end; test = test.next) {
    const { op, prev: source, next } = test;
    if (op !== O.refIsNull && op !== O.refTest && op !== O.refTestNull) continue;
    const isNegated = next.op === O.i32Eqz;
    const user = isNegated ? next.next : next;
    // The standard allows no hint on a `br_on_*`.
    if (branchHint(user.instr.origin) !== undefined) continue;
    if ((source.op === O.localGet || source.op === O.localTee) && (user.op === O.brIf || user.op === O.if)) {
      sites.push({ code, liveness, source, local: source.instr.index, test, user, isNegated });
    }
  }
  // Last first, since the read that one site takes over may be the source of the next.
  for (const site of sites.reverse()) {
    if (site.test.prev !== site.source || site.user.scope?.pinned) continue;
    const forms = site.test.op === O.refIsNull ? [formCarrying, formDefault, formOnNull, formOnNonNull] : [formOnCast];
    forms.some((form) => tryForm(site, form));
  }
}
