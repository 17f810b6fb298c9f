/** Memory accesses. They crowd into a few bytes at each end of the page, so that they overlap and sometimes trap. */
import { type Instr, instr } from '#src/wasm/instr.js';
import { PAGE_BYTES } from '#src/wasm/module.js';
import { OPS, type Op } from '#src/wasm/ops.js';
import { I32, type ValType } from '#src/wasm/types.js';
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

export function address(scope: Scope): Tree {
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

export function withMemarg({ random }: Scope, op: Op): Instr {
  const natural = Math.log2(op.width);
  const alignment = op.feature === 'threads' || random.percent(80) ? natural : 0;
  const far = random.percent(1) && random.pick([PAGE_BYTES - 8, 2 ** 31, 2 ** 32 - 4]);
  const offset = far || random.pick(op.feature === 'threads' ? [0, 8] : [0, 0, 0, 0, 4, 4, 8, 1, 2]);
  return instr(op, 0, alignment, offset, op.immediate === 'memarg-lane' ? random.below(16 / op.width) : 0);
}

function access(scope: Scope, results: ValType[], type: ValType): Tree {
  const fitting = ACCESSES.filter(
    ({ signature, feature }) =>
      `${signature?.results}` === `${results}` && (results[0] ?? signature?.params[1]) === type && scope.has(feature),
  );
  const op = scope.random.percent(50) ? fitting[0] : scope.random.pick(fitting);
  const aligned = op.feature === 'threads' ? [i32(-op.width), named('i32.and')] : [];
  const rest = op.signature?.params.slice(1) ?? [];
  return tree(results, address(scope), ...aligned, ...operands(scope, rest), withMemarg(scope, op));
}

export function load(scope: Scope, type: ValType): Tree {
  if (type === I32 && scope.random.percent(4)) return value(I32, named('memory.size'));
  return access(scope, [type], type);
}

export function store(scope: Scope, type: ValType): Tree {
  return access(scope, [], type);
}

export function otherMemoryEffect(scope: Scope): Tree {
  const { random, module } = scope;
  const length = (): Tree =>
    random.percent(70) ? value(I32, i32(random.pick([0, 1, 2, 3, 4, 8, 16]))) : basePointer(scope);
  const passive = [...module.data.keys()].filter((index) => module.data[index].mode === 'passive');
  const bulk = scope.has('bulk-memory');
  const parts = random.choose<Part[]>(
    [6, () => [basePointer(scope), set(random.pick(scope.pointers))]],
    [1, () => [i32(random.below(2)), named('memory.grow'), set(scope.variable(I32))]],
    [bulk && 3, () => [address(scope), expression(scope, I32, 1), length(), named('memory.fill')]],
    [bulk && 3, () => [address(scope), address(scope), length(), named('memory.copy')]],
    [passive.length > 0 && 3, () => [address(scope), i32(0), length(), named('memory.init', random.pick(passive))]],
    [passive.length > 0 && 1, () => [named('data.drop', random.pick(passive))]],
    [scope.has('threads') && 1, () => [named('atomic.fence')]],
  );
  return effect(...parts);
}
