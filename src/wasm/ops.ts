/** The op table as objects. There is one `Op` for each instruction, so ops compare with `===`. */
import { CALLS, Effect, type Effects } from './effects.js';
import { accessWidth, classesOf, type OpClasses } from './mnemonic.js';
import { OP_GROUPS, type OpGroup } from './op-table.js';
import { type Feature, NUMBER_TYPES, type Signature, type ValType } from './types.js';

/** An index space that an immediate can point into. */
export type Space = 'type' | 'func' | 'table' | 'memory' | 'global' | 'tag' | 'elem' | 'data' | 'local' | 'label';

const SPACES: readonly string[] = [
  'type',
  'func',
  'table',
  'memory',
  'global',
  'tag',
  'elem',
  'data',
  'local',
  'label',
];
const SPECIAL_IMMEDIATES = [
  'blocktype',
  'labels',
  'valtypes',
  'catches',
  'heaptype',
  'cast',
  'memarg',
  'memarg-lane',
  'lane',
  'zero',
  'i32',
  'i64',
  'f32',
  'f64',
  'v128',
] as const;

/** How the immediates are laid out. `index` and `pair` are one and two plain numbers. */
export type ImmediateKind = (typeof SPECIAL_IMMEDIATES)[number] | 'none' | 'index' | 'pair';

/** In `Op.signature`: the index type of the memory or table. */
export const ADDRESS: ValType = 1;
/** In `Op.signature`: a reference or field whose exact type the immediates or the operands decide. */
export const VARYING: ValType = 2;

export interface Op extends OpClasses {
  /** Dense, for arrays indexed by op. */
  readonly id: number;
  /** For messages and printing. Code decides on the other fields, or on which op it is. */
  readonly name: string;
  /** 0, or the byte that comes before `code`. */
  readonly prefix: number;
  readonly code: number;
  /** Bytes of the opcode, without immediates. */
  readonly size: number;
  readonly immediate: ImmediateKind;
  /** What `Instr.index` and `Instr.second` point into, where they are indices. */
  readonly space: Space | undefined;
  readonly secondSpace: Space | undefined;
  /** Undefined where the immediates or the stack decide: see `signatureOf`. */
  readonly signature: Signature | undefined;
  readonly effects: Effects;
  readonly feature: Feature | undefined;
  /** Starts a construct that `end` (or `delegate`) closes. */
  readonly opens: boolean;
  /** Never goes on to the next instruction. */
  readonly ends: boolean;
  readonly isCall: boolean;
  /** May go to a label, which `rethrow` and `delegate` only name. */
  readonly isBranch: boolean;
  /** A division or a remainder. */
  readonly divides: boolean;
  /** Bytes accessed, for instructions with a memarg. */
  readonly width: number;
  /** The op that gives the same result with its two operands swapped: itself if it is commutative. */
  swapped: Op | undefined;
  /** The comparison that gives the opposite answer. */
  negated: Op | undefined;
  /** The same operation on i64 for one on i32, and the other way round. */
  atOtherWidth: Op | undefined;
  /** For a tail call: the call that comes back. */
  returning: Op | undefined;
}

const TRAIT_EFFECTS: Readonly<Record<string, Effects>> = {
  traps: Effect.traps,
  throws: Effect.throws,
  control: Effect.control,
  allocates: Effect.allocates,
  opens: Effect.control,
  ends: Effect.control,
  branches: Effect.control,
  calls: CALLS,
  // Another thread may act on what it sees at any atomic, so nothing moves across one.
  atomic: CALLS & ~Effect.throws,
  // Lowering and the checker take several results only from an instruction that keeps its place, as a call does.
  'several-results': Effect.writesHeap,
  loads: Effect.readsMemory | Effect.traps,
  stores: Effect.writesMemory | Effect.traps,
  'reads-memory': Effect.readsMemory,
  'writes-memory': Effect.writesMemory,
  'reads-global': Effect.readsGlobal,
  'writes-global': Effect.writesGlobal,
  'reads-heap': Effect.readsHeap,
  'writes-heap': Effect.writesHeap,
};

const all: Op[] = [];
const byName = new Map<string, Op>();
const byCode: (Op | undefined)[][] = [];

function words(text: string): string[] {
  return text.split(' ').filter(Boolean);
}

function parseSignature(text: string): Signature | undefined {
  if (text.trim() === '*') return undefined;
  const [params, results] = text
    .split('>')
    .map((side) => words(side).map((name) => NUMBER_TYPES[name] ?? (name === 'addr' ? ADDRESS : VARYING)));
  return { params, results };
}

function define(name: string, prefix: number, code: number, signature: string, traits: string[], base?: Feature): Op {
  let immediate: ImmediateKind = 'none';
  let spaces: (Space | undefined)[] = [];
  let feature = base;
  let effects = 0;
  for (const trait of traits) {
    const parts = trait.split('-');
    if (trait in TRAIT_EFFECTS) effects |= TRAIT_EFFECTS[trait];
    else if ((SPECIAL_IMMEDIATES as readonly string[]).includes(trait)) immediate = trait as ImmediateKind;
    else if (SPACES.includes(parts[0])) {
      immediate = parts.length === 1 ? 'index' : 'pair';
      spaces = parts.map((part) => (SPACES.includes(part) ? (part as Space) : undefined));
    } else feature = trait as Feature;
  }
  const accesses = immediate === 'memarg' || immediate === 'memarg-lane';
  if (accesses) spaces = ['memory'];
  if (immediate === 'labels' || immediate === 'cast') spaces = ['label'];
  const parsed = parseSignature(signature);
  const classes = classesOf(name, feature === 'gc', parsed?.results.length ?? 0);
  const op: Op = {
    id: all.length,
    name,
    prefix,
    code,
    size: prefix === 0 ? 1 : code < 0x80 ? 2 : 3,
    immediate,
    space: spaces[0],
    secondSpace: spaces[1],
    signature: parsed,
    effects,
    feature,
    opens: traits.includes('opens'),
    ends: traits.includes('ends'),
    isCall: traits.includes('calls'),
    isBranch: traits.includes('branches'),
    divides: classes.stem === 'div' || classes.stem === 'rem',
    width: accesses ? accessWidth(name) : 0,
    swapped: undefined,
    negated: undefined,
    atOtherWidth: undefined,
    returning: undefined,
    ...classes,
  };
  all.push(op);
  byName.set(name, op);
  return op;
}

function defineGroup({ prefix, feature, rows }: OpGroup): void {
  byCode[prefix] ??= [];
  for (const row of rows) {
    const [head, signature, traits = ''] = row.split('|');
    const [first, ...names] = words(head);
    names.forEach((name, position) => {
      const code = Number(first) + position;
      if (name !== '-') byCode[prefix][code] = define(name, prefix, code, signature, words(traits), feature);
    });
  }
}

// Float add and mul are left out of the swaps: engines pass on the first operand's NaN payload.
const COMMUTATIVE =
  /^(i\d+(x\d+)?|v128)\.(add|mul|and|or|xor|add_sat_[su]|min_[su]|max_[su]|avgr_u|extmul_.*|dot_.*)$|\.(eq|ne)$/;
const MIRRORED: Readonly<Record<string, string>> = { lt: 'gt', gt: 'lt', le: 'ge', ge: 'le' };
const OPPOSITE: Readonly<Record<string, string>> = { eq: 'ne', ne: 'eq', lt: 'ge', ge: 'lt', gt: 'le', le: 'gt' };

const OTHER_WIDTH: Readonly<Record<string, string>> = { i32: 'i64', i64: 'i32' };

function relate(each: Op): void {
  if (each.shape) each.atOtherWidth = byName.get(`${OTHER_WIDTH[each.shape.name]}.${each.verb}`);
  if (each.isCall && each.ends) each.returning = byName.get(each.name.replace('return_', ''));
  if (COMMUTATIVE.test(each.name)) each.swapped = each;
  const compare = /^([if]\d+(?:x\d+)?)\.(eq|ne|lt|gt|le|ge)(_[su])?$/.exec(each.name);
  if (!compare) return;
  const [, type, relation, sign = ''] = compare;
  each.swapped ??= byName.get(`${type}.${MIRRORED[relation]}${sign}`);
  // Every ordering of floats is false for a NaN, so none is the opposite of another.
  if (type[0] === 'i' || !(relation in MIRRORED)) each.negated = byName.get(`${type}.${OPPOSITE[relation]}${sign}`);
}

OP_GROUPS.forEach(defineGroup);
all.forEach(relate);

/** Every id is below this, those of the IR's own ops too. */
export const OP_IDS = 1024;

/** Every instruction of the binary format. */
export const OPS: readonly Op[] = [...all];

export function findOp(name: string): Op | undefined {
  return byName.get(name);
}

export function op(name: string): Op {
  const found = byName.get(name);
  if (!found) throw new Error(`no instruction is named ${name}`);
  return found;
}

export function opByCode(prefix: number, code: number): Op | undefined {
  return byCode[prefix][code];
}

export function isPrefix(byte: number): boolean {
  return byte !== 0 && byCode[byte] !== undefined;
}

/** An op with no encoding, for the IR's own nodes. */
export function pseudoOp(name: string, traits = ''): Op {
  return define(name, 0, -1, '*', words(traits));
}

/** The ops that code names most. */
export const O = {
  unreachable: op('unreachable'),
  nop: op('nop'),
  block: op('block'),
  loop: op('loop'),
  if: op('if'),
  else: op('else'),
  end: op('end'),
  try: op('try'),
  tryTable: op('try_table'),
  catch: op('catch'),
  catchAll: op('catch_all'),
  delegate: op('delegate'),
  throw: op('throw'),
  throwRef: op('throw_ref'),
  rethrow: op('rethrow'),
  br: op('br'),
  brIf: op('br_if'),
  brTable: op('br_table'),
  brOnNull: op('br_on_null'),
  brOnNonNull: op('br_on_non_null'),
  brOnCast: op('br_on_cast'),
  brOnCastFail: op('br_on_cast_fail'),
  return: op('return'),
  call: op('call'),
  callIndirect: op('call_indirect'),
  callRef: op('call_ref'),
  returnCall: op('return_call'),
  drop: op('drop'),
  select: op('select'),
  selectTyped: op('select_typed'),
  localGet: op('local.get'),
  localSet: op('local.set'),
  localTee: op('local.tee'),
  globalGet: op('global.get'),
  globalSet: op('global.set'),
  tableGet: op('table.get'),
  tableSet: op('table.set'),
  tableSize: op('table.size'),
  tableGrow: op('table.grow'),
  tableCopy: op('table.copy'),
  tableInit: op('table.init'),
  memoryCopy: op('memory.copy'),
  memoryInit: op('memory.init'),
  i32Const: op('i32.const'),
  i64Const: op('i64.const'),
  f32Const: op('f32.const'),
  f64Const: op('f64.const'),
  v128Const: op('v128.const'),
  refNull: op('ref.null'),
  refFunc: op('ref.func'),
  refIsNull: op('ref.is_null'),
  refAsNonNull: op('ref.as_non_null'),
  refEq: op('ref.eq'),
  refTest: op('ref.test'),
  refTestNull: op('ref.test_null'),
  refCast: op('ref.cast'),
  refCastNull: op('ref.cast_null'),
  anyConvertExtern: op('any.convert_extern'),
  structNew: op('struct.new'),
  structNewDefault: op('struct.new_default'),
  structSet: op('struct.set'),
  arrayNewFixed: op('array.new_fixed'),
  i32Eqz: op('i32.eqz'),
  i32Add: op('i32.add'),
  i32Sub: op('i32.sub'),
  i32Wrap: op('i32.wrap_i64'),
  i64ExtendS: op('i64.extend_i32_s'),
  i64ExtendU: op('i64.extend_i32_u'),
} as const;

export function isNumberConstant(op: Op): boolean {
  return op === O.i32Const || op === O.i64Const || op === O.f32Const || op === O.f64Const || op === O.v128Const;
}

export function isShift({ stem }: Op): boolean {
  return stem === 'shl' || stem === 'shr';
}

/** `throw`, `rethrow` and `throw_ref`, as against the calls that pass an exception on. */
export function throwsItself(op: Op): boolean {
  return op.effects & Effect.throws ? !(op.effects & Effect.writesMemory) : false;
}
