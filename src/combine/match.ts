/** Finds the rules whose patterns fit an instruction. */
import type { Bits } from '../wasm/instr.js';
import type { Op } from '../wasm/ops.js';
import type { Node } from './draft.js';
import { type Instance, instancesOf } from './language/rule.js';
import { negate, rootSpellings, spellings } from './language/spellings.js';
import { type Application, constantOf, type Term } from './language/terms.js';
import { RULES } from './rules/index.js';

export interface Match {
  readonly instance: Instance;
  /** By slot. */
  readonly values: (Node | undefined)[];
  readonly constants: (Bits | undefined)[];
  /** The slots of the values, as the input has them from left to right. */
  readonly order: number[];
  /** The instructions that the pattern's ops stand for, root first. */
  readonly covered: Node[];
}

interface Spelling {
  readonly instance: Instance;
  readonly pattern: Application;
}

/** The spellings with one op at their root. They are sorted by their operands' ops as those are met. */
interface Table {
  readonly all: Spelling[];
  readonly byOperands: Map<number, Spelling[]>;
}

let instancesByRoot: Map<Op, Instance[]> | undefined;
const tables: (Table | undefined)[] = [];

function groupByRoot(): Map<Op, Instance[]> {
  const groups = new Map<Op, Instance[]>();
  for (const instance of RULES.flatMap((rule) => rule.texts.flatMap((text) => instancesOf(rule, text)))) {
    const roots = [...rootSpellings(instance.pattern), ...((instance.pattern.synonyms ?? []) as Application[])];
    for (const op of new Set(roots.map((root) => root.op))) {
      if (!groups.get(op)?.push(instance)) groups.set(op, [instance]);
    }
  }
  return groups;
}

function tableFor(op: Op): Table {
  instancesByRoot ??= groupByRoot();
  const all = (instancesByRoot.get(op) ?? []).flatMap((instance) =>
    (spellings(instance.pattern) as Application[])
      .filter((pattern) => pattern.op === op)
      .map((pattern) => ({ instance, pattern })),
  );
  return { all, byOperands: new Map() };
}

function candidates({ op, args }: Node): readonly Spelling[] {
  tables[op.id] ??= tableFor(op);
  const { all, byOperands } = tables[op.id] as Table;
  if (all.length === 0) return all;
  let key = 0;
  for (const arg of args) key = key * 1024 + arg.op.id;
  let found = byOperands.get(key);
  if (!found) {
    const mayFit = (term: Term, at: number): boolean =>
      term.kind === 'value' || (term.kind === 'op' ? term.op === args[at].op : args[at].isConstant);
    found = all.filter(({ pattern }) => pattern.args.every(mayFit));
    byOperands.set(key, found);
  }
  return found;
}

const MAX_SLOTS = 12;
// Nearly every attempt fails, so attempts share these and only a success is copied.
const values: (Node | undefined)[] = new Array(MAX_SLOTS);
const constants: (Bits | undefined)[] = new Array(MAX_SLOTS);
let boundSlots = 0;

function bind<T>(bindings: T[], slot: number, found: T): boolean {
  if (boundSlots & (1 << slot)) return bindings[slot] === found;
  boundSlots |= 1 << slot;
  bindings[slot] = found;
  return true;
}

function fitsConstant(term: Term, bits: Bits): boolean {
  if (term.kind === 'literal') return term.bits === bits;
  return term.kind === 'constant' && bind(constants, term.slot, term.negated ? negate(bits) : bits);
}

/** A lane, a shuffle's mask, or an offset, which is the bits of an i32 wherever the address is one. */
function immediateOf({ op, instr }: Node): Bits {
  return op.immediate === 'lane' ? instr.lane : op.width > 0 ? Number(instr.constant) | 0 : instr.constant;
}

function fits(term: Term, node: Node): boolean {
  if (term.type !== node.type) return false;
  if (term.kind === 'value') return bind(values, term.slot, node);
  if (term.kind !== 'op') return node.isConstant && fitsConstant(term, node.instr.constant);
  if (term.op !== node.op) return false;
  for (let at = 0; at < term.args.length; at++) if (!fits(term.args[at], node.args[at])) return false;
  return !term.immediate || fitsConstant(term.immediate, immediateOf(node));
}

function describe(term: Term, node: Node, match: Match): Match {
  if (term.kind === 'value') match.order.push(term.slot);
  if (term.kind !== 'op') return match;
  match.covered.push(node);
  for (let at = 0; at < term.args.length; at++) describe(term.args[at], node.args[at], match);
  return match;
}

const NO_MATCHES: readonly Match[] = [];

/** The matches at `node`, in the order of the rules. Their conditions are still to be checked. */
export function matchesAt(node: Node): readonly Match[] {
  let matches = NO_MATCHES;
  for (const { instance, pattern } of candidates(node)) {
    boundSlots = 0;
    if (!fits(pattern, node)) continue;
    if (instance.derived.some(({ variable, value }) => constantOf(value, constants) !== constants[variable.slot]))
      continue;
    const match = { instance, values: values.slice(), constants: constants.slice(), order: [], covered: [] };
    matches = [...matches, describe(pattern, node, match)];
  }
  return matches;
}
