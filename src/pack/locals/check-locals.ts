/**
 * Confirms that renumbering left each `local.get` with the same definitions. It shares nothing with `src/stack`, so that
 * a fault there cannot hide itself.
 *
 * It runs forward over both bodies at once, and tracks facts of the form "old local a and new local b were last written
 * by the same instruction". A write ends every fact about its two locals and starts its own; a read needs its own.
 */
import { ints } from '../../support/collections.js';
import { Effect } from '../../wasm/effects.js';
import type { Body, Instr } from '../../wasm/instr.js';
import { O } from '../../wasm/ops.js';
import type { Signature } from '../../wasm/types.js';

/** One bit for each fact. All hold where no path leads. */
type Facts = bigint;
const UNREACHED: Facts = -1n;
/** A lost fact may take a pass to get out of each loop, which would be quadratic without a limit. */
const MAX_PASSES = 32;

interface Scope {
  opener: Instr | undefined;
  /** What holds on every branch to it. For a loop, this lasts from one pass to the next. */
  label: { facts: Facts };
  /** What holds at the start of the next arm: an `if` that was not taken, or an exception. */
  otherwise: Facts;
  /** Where exceptions go from here. */
  handler: Scope | undefined;
  /** Whether `otherwise` has an arm that takes all of it. */
  exhaustive: boolean;
}

class FactTable {
  /** By position: the fact that the access needs or starts, or -1 if neither of its locals ever changed. */
  readonly factAt: Int32Array;
  /** By fact: its bit, and the facts that outlast the write that starts it. */
  readonly bits: Facts[] = [];
  readonly spared: Facts[];
  atEntry: Facts = 0n;

  constructor(before: Body, after: Body, { params }: Signature) {
    const oldTypes = [...params, ...before.locals];
    const newTypes = [...params, ...after.locals];
    const changed = ints(Math.max(oldTypes.length, newTypes.length));
    before.code.forEach(({ op, index }, at) => {
      const now = after.code[at];
      if (op.space !== 'local' ? now !== before.code[at] : now.op !== op || oldTypes[index] !== newTypes[now.index]) {
        throw new Error(`renumbering locals changed instruction ${at}`);
      }
      if (now.index !== index) changed[index] = changed[now.index] = 1;
    });
    const numbers = new Map<number, number>();
    const aboutOld = oldTypes.map(() => 0n);
    const aboutNew = newTypes.map(() => 0n);
    this.factAt = ints(before.code.length).fill(-1);
    before.code.forEach(({ op, index }, at) => {
      if (op.space !== 'local' || !changed[index]) return;
      const now = after.code[at].index;
      const key = index * newTypes.length + now;
      if (!numbers.has(key)) {
        const fact = 1n << BigInt(numbers.size);
        numbers.set(key, numbers.size);
        this.bits.push(fact);
        aboutOld[index] |= fact;
        aboutNew[now] |= fact;
        if (index === now || Math.min(index, now) >= params.length) this.atEntry |= fact;
      }
      this.factAt[at] = numbers.get(key) as number;
    });
    this.spared = [...numbers.keys()].map(
      (key) => ~(aboutOld[Math.floor(key / newTypes.length)] | aboutNew[key % newTypes.length]),
    );
  }
}

/** One pass. Gives true if a branch took a fact from a loop's start, so that another pass is needed. */
function checkOnce(before: Body, table: FactTable, loops: Map<number, Scope['label']>): boolean {
  const scopes: Scope[] = [
    { opener: undefined, label: { facts: UNREACHED }, otherwise: UNREACHED, handler: undefined, exhaustive: true },
  ];
  let facts = table.atEntry;
  let again = false;
  const scopeAt = (depth: number): Scope => scopes[scopes.length - 1 - depth];
  const branch = (depth: number, held: Facts): void => {
    const { label, opener } = scopeAt(depth);
    again ||= opener?.op === O.loop && (label.facts & held) !== label.facts;
    label.facts &= held;
  };
  const raise = ({ handler }: Scope, held: Facts): void => {
    if (handler) handler.otherwise &= held;
  };
  const open = (opener: Instr, at: number): void => {
    const { op } = opener;
    const label = loops.get(at) ?? { facts: UNREACHED };
    const otherwise = op === O.if ? facts : UNREACHED;
    const scope: Scope = { opener, label, otherwise, handler: scopeAt(0).handler, exhaustive: false };
    if (op === O.try || op === O.tryTable) scope.handler = scope;
    if (op === O.loop) {
      loops.set(at, label);
      facts = label.facts &= facts;
    }
    scopes.push(scope);
  };
  const close = ({ op, index }: Instr): void => {
    const { opener, label, otherwise, exhaustive } = scopes.pop() as Scope;
    if (opener?.op !== O.loop) facts &= label.facts;
    if (exhaustive) return;
    const clauses = opener?.list ?? [];
    for (let at = 0; at < clauses.length; at += 3) branch(clauses[at + 2], otherwise);
    if (opener?.op === O.if) facts &= otherwise;
    else if (!clauses.some((kind, at) => at % 3 === 0 && kind >= 2))
      raise(scopeAt(op === O.end ? 0 : index), otherwise);
  };
  before.code.forEach((each, at) => {
    const { op, index } = each;
    if (table.factAt[at] >= 0) {
      if (facts === UNREACHED) return;
      const fact = table.bits[table.factAt[at]];
      if (op !== O.localGet) facts = (facts & table.spared[table.factAt[at]]) | fact;
      else if (!(facts & fact)) throw new Error(`renumbering locals changed what instruction ${at} reads`);
    } else if (op.opens) {
      open(each, at);
    } else if (op === O.end || op === O.delegate) {
      close(each);
    } else if (op === O.else || op === O.catch || op === O.catchAll) {
      const scope = scopeAt(0);
      scope.label.facts &= facts;
      scope.handler = scopeAt(1).handler;
      scope.exhaustive = op !== O.catch;
      facts = scope.otherwise;
    } else {
      if (op.effects & Effect.throws) raise(scopeAt(0), facts);
      else if (op.space === 'label') branch(index, facts);
      if (op === O.brTable) for (const depth of each.list) branch(depth, facts);
      if (op.ends) facts = UNREACHED;
    }
  });
  return again;
}

/**
 * Throws unless `after` is `before` with other local indices, and each read sees the same definitions. Gives false if
 * loops nest too deeply to tell.
 */
export function checkLocals(before: Body, after: Body, signature: Signature): boolean {
  const table = new FactTable(before, after, signature);
  const loops = new Map<number, Scope['label']>();
  for (let pass = 0; pass < MAX_PASSES; pass++) if (!checkOnce(before, table, loops)) return true;
  return false;
}
