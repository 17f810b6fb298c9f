/** Memory accesses. They crowd into a few bytes at each end of the page, so that they overlap and sometimes trap. */
import { constInstr, type Instr, instr } from '#src/wasm/instr.js';
import { PAGE_BYTES } from '#src/wasm/module.js';
import { OPS, type Op } from '#src/wasm/ops.js';
import { I32, I64, type ValType } from '#src/wasm/types.js';
import { effect, get, i32, named, type Part, set, type Tree, tree, value } from '../tree.js';
import { expression, operands } from './expressions.js';
import type { Scope } from './scope.js';

const ACCESSES = OPS.filter((op) => op.width > 0 && !op.name.startsWith('memory.'));

export function basePointer(scope: Scope): Tree {
  const { random } = scope;
  const masked = (mask: number): Part[] => [expression(scope, I32, 1), i32(mask), named('i32.and')];
  const parts = random.choose<Part[]>(
    [8, () => [i32(4 * random.below(8))]],
    [10, () => masked(random.pick([7, 12, 24, 31]))],
    [2, () => [get(random.pick(scope.pointers)), i32(random.pick([1, 4, 8, -4])), named('i32.add')]],
    [1, () => [i32(PAGE_BYTES - 4 * random.below(10))]],
    [1, () => [...masked(28), i32(random.pick([PAGE_BYTES - 40, -8])), named('i32.add')]],
  );
  return value(I32, ...parts);
}

function address(scope: Scope): Tree {
  const { random } = scope;
  const base = (): Part => get(random.pick(scope.pointers));
  const step = (): Part => i32(random.pick([1, 4, 4, 8, 8, 16]));
  const wrapped = (): Part[] => [base(), i32(8), named('i32.sub'), value(I32, i32(8)), named('i32.add')];
  return random.choose(
    [30, () => value(I32, base())],
    [15, () => value(I32, base(), step(), named('i32.add'))],
    [12, () => basePointer(scope)],
    [5, () => value(I32, basePointer(scope), step(), named(random.pick(['i32.add', 'i32.or'])))],
    [3, () => value(I32, ...wrapped())],
    [2, () => value(I32, expression(scope, I32, 1), i32(-8), named('i32.or'), i32(8), named('i32.add'))],
    [1, () => expression(scope, I32, 1)],
  );
}

export const anyMemory = ({ random, module }: Scope): number => random.below(module.memories.length);

const isWide = ({ module }: Scope, memory: number): boolean => module.memories[memory].addressType === I64;

/** Turns the i32 on the stack into an address or a length for this memory. */
export const toAddress = (scope: Scope, memory: number): Part[] =>
  isWide(scope, memory) ? [named('i64.extend_i32_u')] : [];

const fromAddress = (scope: Scope, memory: number): Part[] => (isWide(scope, memory) ? [named('i32.wrap_i64')] : []);

/** A 64-bit address may wrap round, or be in bounds only in its low half. */
export function addressIn(scope: Scope, memory: number): Tree {
  if (!isWide(scope, memory)) return address(scope);
  const { random } = scope;
  const add = (step: bigint): Part[] => [constInstr(I64, step), named('i64.add')];
  const moved = random.choose<Part[]>(
    [20, () => []],
    [15, () => add(random.pick([1n, 4n, 8n, 16n]))],
    [4, () => [...add(-8n), ...add(8n)]],
    [1, () => add(random.pick([2n ** 32n, -8n]))],
  );
  return value(I64, address(scope), ...toAddress(scope, memory), ...moved);
}

export function withMemarg(scope: Scope, op: Op, memory: number): Instr {
  const { random } = scope;
  const natural = Math.log2(op.width);
  const alignment = op.feature === 'threads' || random.percent(80) ? natural : 0;
  const far =
    random.percent(1) && random.pick([PAGE_BYTES - 8, 2 ** 31, isWide(scope, memory) ? 2 ** 32 : 2 ** 32 - 4]);
  const offset = far || random.pick(op.feature === 'threads' ? [0, 8] : [0, 0, 0, 0, 4, 4, 8, 1, 2]);
  return instr(op, memory, alignment, offset, op.immediate === 'memarg-lane' ? random.below(16 / op.width) : 0);
}

function access(scope: Scope, results: ValType[], type: ValType): Tree {
  const fitting = ACCESSES.filter(
    ({ signature, feature }) =>
      `${signature?.results}` === `${results}` && (results[0] ?? signature?.params[1]) === type && scope.has(feature),
  );
  const op = scope.random.percent(50) ? fitting[0] : scope.random.pick(fitting);
  const memory = anyMemory(scope);
  const aligned = (): Part[] => [address(scope), i32(-op.width), named('i32.and'), ...toAddress(scope, memory)];
  const where = op.feature === 'threads' ? aligned() : [addressIn(scope, memory)];
  const rest = op.signature?.params.slice(1) ?? [];
  return tree(results, ...where, ...operands(scope, rest), withMemarg(scope, op, memory));
}

export function load(scope: Scope, type: ValType): Tree {
  const memory = anyMemory(scope);
  if (type === I32 && scope.random.percent(4))
    return value(I32, named('memory.size', memory), ...fromAddress(scope, memory));
  return access(scope, [type], type);
}

export function store(scope: Scope, type: ValType): Tree {
  return access(scope, [], type);
}

/** Copies part of a segment, or all of it. Near the end of memory only the first bytes fit, and none may be written. */
function initialize(scope: Scope, memory: number, segment: number): Part[] {
  const { random } = scope;
  const { length } = scope.module.data[segment].bytes;
  const from = random.percent(50) ? 0 : random.between(0, length);
  const count = random.percent(50) ? length - from : random.between(0, length - from + 1);
  const nearEnd = [i32(PAGE_BYTES - random.between(0, count)), ...toAddress(scope, memory)];
  const to = random.percent(15) ? nearEnd : [addressIn(scope, memory)];
  return [...to, value(I32, i32(from)), value(I32, i32(count)), named('memory.init', segment, memory)];
}

export function otherMemoryEffect(scope: Scope): Tree {
  const { random, module } = scope;
  const [memory, source] = [anyMemory(scope), anyMemory(scope)];
  const length = (narrower: number): Part[] => [
    random.percent(70) ? value(I32, i32(random.pick([0, 1, 2, 3, 4, 8, 16]))) : basePointer(scope),
    ...toAddress(scope, narrower),
  ];
  const passive = [...module.data.keys()].filter((index) => module.data[index].mode === 'passive');
  const bulk = scope.has('bulk-memory');
  const grow = [
    i32(random.below(2)),
    ...toAddress(scope, memory),
    named('memory.grow', memory),
    ...fromAddress(scope, memory),
  ];
  const copy = (): Part[] => [...length(isWide(scope, memory) ? source : memory), named('memory.copy', memory, source)];
  const parts = random.choose<Part[]>(
    [6, () => [basePointer(scope), set(random.pick(scope.pointers))]],
    [1, () => [...grow, set(scope.variable(I32))]],
    [
      bulk && 3,
      () => [addressIn(scope, memory), expression(scope, I32, 1), ...length(memory), named('memory.fill', memory)],
    ],
    [bulk && 3, () => [addressIn(scope, memory), addressIn(scope, source), ...copy()]],
    [passive.length > 0 && 8, () => initialize(scope, memory, random.pick(passive))],
    [passive.length > 0 && 1, () => [named('data.drop', random.pick(passive))]],
    [scope.has('threads') && 1, () => [named('atomic.fence')]],
  );
  return effect(...parts);
}
