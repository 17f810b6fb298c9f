/** Bugs in data, elements, globals and the identity of things. A default run has to stop each of them. */
import { quoted, times } from '../support/wat.js';
import type { Bug } from './bugs.js';

const inPass = (name: string, pass: string, right: string, wrong: string, input: string, options = {}): Bug => ({
  name,
  file: `src/interprocedural/${pass}`,
  right,
  wrong,
  input,
  options,
});

const TWO = '(func $a (result i32) (i32.const 1)) (func $b (result i32) (i32.const 2))';
const CALL = '(func (export "f") (param i32) (result i32) (call_indirect (result i32) (local.get 0)))';
const BOX = '(type $box (struct (field (mut i32)))) (type $pair (struct (field (ref $box)) (field (ref $box))))';
const NEW_BOX = '(struct.new $box (i32.const 1))';

const RAW = { goal: 'raw' };
const copying = (memory: string, rest = ''): string => `(memory (export "m") ${memory})
  (data $d "ab${'\\00'.repeat(400)}c${'\\00'.repeat(400)}d") ${rest}
  (func (export "f") (param i32) (memory.init $d (local.get 0) (i32.const 0) (i32.const 804)))`;

const GAPS = `(table 20 funcref) ${times(10, (at) => `(elem (i32.const ${2 * at}) ${at % 2 ? '$a' : '$b'})`)} ${TWO}`;

const IN_PASSES: Bug[] = [
  inPass(
    'functions of two types are merged',
    'merge-duplicates',
    'editor.typeIdentities()',
    'program.types.map(() => 0)',
    'faults/merge_across_types.wat',
  ),
  inPass(
    'two exports become one',
    'merge-duplicates',
    'isSeen && this.seenByHost.has(twins.survivor)',
    'false',
    '(func (export "a") (result i32) (i32.const 1)) (func (export "b") (result i32) (i32.const 1))',
  ),
  inPass(
    'two functions in an exported table become one',
    'function-identity',
    '!interfaceTakesFunctions(editor)',
    'true',
    '(table (export "t") 2 funcref) (elem (i32.const 0) $a $b) (func $a) (func $b)',
  ),
  inPass(
    'an imported offset is taken as zero',
    'propagate-globals',
    'replacements.size === 0',
    '(replacements.set(0, instr(O.i32Const)), false)',
    'faults/offset_global_zero.wat',
  ),
  inPass(
    'a mutable global is taken as its first value',
    'propagate-globals',
    'mutable || init',
    'init',
    '(global $g (export "g") (mut i32) (i32.const 1)) (func (export "f") (result i32) (global.get $g))',
  ),
  inPass(
    'an object is made again for each read of its global',
    'propagate-globals',
    '!isConstant(init[0], program)',
    'false',
    `${BOX} (global $a (export "a") (ref $box) (struct.new_default $box)) (global (export "b") (ref $box) (global.get $a))`,
  ),
  inPass(
    'an object is made once for each global that holds it',
    'nest-globals',
    'readers.length === 1',
    'readers.length >= 1',
    `${BOX} (global $a (ref $box) ${NEW_BOX}) (global (export "b") (ref $box) (global.get $a)) (global (export "c") (ref $box) (global.get $a))`,
  ),
  inPass(
    'a global that is written is taken as constant',
    'remove-global-writes',
    'writes.every(keepsInitialValue)',
    'true',
    '(global $g (mut i32) (i32.const 0)) (func (export "f") (param i32) (result i32) (global.get $g) (global.set $g (local.get 0)))',
  ),
  inPass(
    'an exported global loses its writes',
    'remove-global-writes',
    '!isPrivate || !mutable',
    '!mutable',
    '(global $g (export "g") (mut i32) (i32.const 0)) (func (export "f") (param i32) (global.set $g (local.get 0)))',
  ),
  inPass(
    'constants of one type share a global',
    'pool-constants',
    '{constant}',
    '{0}',
    `(func (export "f") (param f64) (result f64) (local.get 0) ${times(8, (at) => `(f64.mul (f64.const 1.${at + 1}))`)})`,
    RAW,
  ),
  inPass(
    'a slot that is read is filled',
    'join-table-segments',
    'eligible.delete(tableReadBy(each) ?? -1)',
    '0',
    'faults/table_gap_read.wat',
    { trapsNeverHappen: true },
  ),
  inPass(
    'empty slots are filled without the flag',
    'join-table-segments',
    '!editor.settings.trapsNeverHappen || ',
    '',
    `${GAPS} ${CALL}`,
  ),
  inPass(
    'joined segments close their gaps',
    'join-table-segments',
    'new Array(gap)',
    'new Array(0)',
    `${GAPS} ${CALL}`,
    { trapsNeverHappen: true },
  ),
  inPass(
    'an element segment that traps is dropped',
    'remove-unreachable',
    'isSeen || !elementsFit(this.program, id)',
    'isSeen',
    `(table 1 funcref) (elem (i32.const 1) $a) ${TWO} (func (export "f"))`,
  ),
  inPass(
    'a data segment that traps is dropped',
    'remove-unreachable',
    'isSeen || !dataFits(this.program, id)',
    'isSeen',
    '(memory 1) (data (i32.const 65535) "ab") (func (export "f"))',
  ),
  inPass(
    'the data of an imported memory is dropped',
    'remove-unreachable',
    'sharedMemories.has(memory)',
    'false',
    '(import "e" "m" (memory 1)) (data (i32.const 8) "ab") (func (export "f"))',
  ),
  inPass(
    'the elements of an imported table are dropped',
    'remove-unreachable',
    'items.length > 0 && this.tables[table].isOpen',
    'false',
    `(import "e" "t" (table 4 funcref)) (elem (i32.const 1) $a) ${TWO}`,
  ),
  inPass(
    'a function that a call can reach loses its code',
    'remove-unreachable',
    'this.callThrough(this.tables[each.second], each.index)',
    '0',
    `(table 2 funcref) (elem (i32.const 0) $a $b) ${TWO} ${CALL}`,
  ),
  inPass(
    'an import loses its turn',
    'remove-unreachable',
    'this.reachEarlierNamesakes()',
    '0',
    '(import "e" "f" (func (result i32))) (import "e" "f" (func $second (result i32))) (export "f" (func $second))',
  ),
  inPass(
    'a start function with effects is dropped',
    'remove-idle-start',
    '!pureFunctions(editor).has(start)',
    'false',
    '(memory (export "m") 1) (func $s (i32.store (i32.const 0) (i32.const 1))) (start $s)',
  ),
  inPass(
    'a segment that is read is never dropped',
    'remove-segment-drops',
    '!read.has(segmentOf(each))',
    'true',
    '(memory (export "m") 1) (data $d "ab") (func (export "f") (memory.init $d (i32.const 0) (i32.const 0) (i32.const 2)) (data.drop $d))',
  ),
  inPass(
    'a slot of an exported table is taken as fixed',
    'tables',
    '!init && !shared.has(id)',
    '!init',
    `(table (export "t") 1 funcref) (elem (i32.const 0) $a) ${TWO} (func (export "f") (result i32) (call_indirect (result i32) (i32.const 0)))`,
  ),
  inPass(
    'cut zeros are not filled in',
    'cut-passive-zeros',
    'code.push(...fill(copy.start, copy.end))',
    '0',
    copying('1'),
    RAW,
  ),
  inPass(
    'a cut copy no longer traps once its segment is dropped',
    'cut-passive-zeros',
    'dropped.has(id)',
    'false',
    copying('1', '(func (export "g") (data.drop $d))'),
    RAW,
  ),
  inPass(
    'a cut copy takes the wrong bytes',
    'cut-passive-zeros',
    'piece.place + start - piece.start',
    '0',
    copying('1'),
    RAW,
  ),
  inPass(
    'other threads see the zeros of a cut copy',
    'cut-passive-zeros',
    'isShared: shared',
    'isShared: false',
    copying('1 1 shared').replace('(local.get 0)', '(i32.const 8)'),
    RAW,
  ),
];

const RAMP = Array.from({ length: 1200 }, (_, at) => [(at * 7) & 255, (at * 7) >> 8]).flat();
const COMPRESSIBLE = `(memory (export "m") 1) (data (i32.const 64) ${quoted(RAMP)} "${'fold '.repeat(100)}")`;
const inDecoder = (name: string, right: string, wrong: string, input: string, goal: string): Bug => ({
  name,
  file: 'src/data/compress-data',
  right,
  wrong,
  input,
  options: { goal, compressData: true },
});

const IN_THE_DECODER: Bug[] = [
  inDecoder(
    'a table is restored with another stride',
    'constant(stride)',
    'constant(2 * stride)',
    COMPRESSIBLE,
    'gzip',
  ),
  inDecoder(
    'compressed data is stored at the start of its place',
    'run.address + run.bytes.length - bytes.length',
    'run.address',
    COMPRESSIBLE,
    'raw',
  ),
  inDecoder(
    'the earlier start function is not called',
    'start === undefined ?',
    'true ?',
    `${COMPRESSIBLE} (func $s (i32.store (i32.const 0) (i32.const 1))) (start $s)`,
    'raw',
  ),
  inDecoder(
    'data at an imported address is restored at address 0',
    '[base, constant(offset), plain(O.i32Add)]',
    '[constant(offset)]',
    `(import "e" "base" (global i32)) ${COMPRESSIBLE.replace('(i32.const 64)', '(global.get 0)')}`,
    'gzip',
  ),
  {
    ...inDecoder(
      'an imported memory is used as scratch space',
      "importCount(module, 'memory') > 0",
      'false',
      `(import "e" "m" (memory 1)) (data (i32.const 64) "${'fold '.repeat(100)}") (data (i32.const 600) "${'fold '.repeat(100)}")`,
      'raw',
    ),
    file: 'src/data/memory-image',
  },
];

const STATE = `${BOX}
  (import "e" "t" (table $shared 4 funcref)) (import "e" "m" (memory 1)) (import "e" "at" (global $at i32))
  (table $own (export "own") 4 funcref)
  (global (export "n") i32 (i32.const 7)) (global (export "k") i32 (i32.const 8))
  (global (export "p") (ref $box) ${NEW_BOX}) (global (export "q") (ref $box) ${NEW_BOX})
  (elem (table $shared) (i32.const 0) func $a $b) (elem (table $shared) (global.get $at) func $b) (elem (table $own) (i32.const 1) func $b $a)
  (elem $e func $a $b)
  (data (i32.const 8) "ab\\00\\00") (data (global.get $at) "cd") (data $d "ef") ${TWO}
  (func (export "f") (memory.init $d (i32.const 0) (i32.const 0) (i32.const 2)) (table.init $own $e (i32.const 0) (i32.const 0) (i32.const 2)))`;

const changing = (field: string, at: number, change: (item, program) => object) => (program) => ({
  ...program,
  [field]: program[field].with(at, { ...program[field][at], ...change(program[field][at], program) }),
});
const swapping = (field: string, first: number, second: number) => (program) => ({
  ...program,
  [field]: program[field].with(first, program[field][second]).with(second, program[field][first]),
});
const plusOne = ([first, end]) => [{ ...first, constant: first.constant + 1 }, end];
const exported = ({ exports }, wanted: string): number => exports.find(({ name }) => name === wanted).index;
const changingGlobal = (name: string, change: (item, program) => object) => (program) =>
  changing('globals', exported(program, name), change)(program);

/** What any stage might do to a declaration, whatever its code looks like. */
const DAMAGES: Record<string, (program) => object> = {
  'a byte of data changes': changing('data', 0, ({ bytes }) => ({ bytes: bytes.with(1, 0x7a) })),
  'zeros are not written to an imported memory': changing('data', 0, ({ bytes }) => ({ bytes: bytes.subarray(0, 2) })),
  'data moves': changing('data', 0, ({ offset }) => ({ offset: plusOne(offset) })),
  'data passes a segment that may trap': swapping('data', 0, 1),
  'a segment that may trap gets shorter': changing('data', 1, ({ bytes }) => ({ bytes: bytes.subarray(0, 1) })),
  'passive data changes': changing('data', 2, ({ bytes }) => ({ bytes: bytes.toReversed() })),
  'two elements change places': changing('elements', 2, ({ items }) => ({ items: items.toReversed() })),
  'a slot stays null': changing('elements', 2, ({ items }) => ({ items: items.slice(0, 1) })),
  'elements pass a segment that may trap': swapping('elements', 1, 2),
  'passive elements change places': changing('elements', 3, ({ items }) => ({ items: items.toReversed() })),
  'a global starts with another value': changingGlobal('n', ({ init }) => ({ init: plusOne(init) })),
  'a field of an object starts with another value': changingGlobal('p', ({ init }) => ({
    init: [...plusOne(init), init[2]],
  })),
  'two equal objects become one': changingGlobal('q', (_, program) => {
    const [read, end] = program.data[1].offset;
    return { init: [{ ...read, index: exported(program, 'p') }, end] };
  }),
  'an export names another global': (program) =>
    changing(
      'exports',
      program.exports.findIndex(({ name }) => name === 'n'),
      () => ({ index: exported(program, 'k') }),
    )(program),
};

const DAMAGED: Bug[] = Object.entries(DAMAGES).flatMap(([what, damage]) => [
  {
    name: `${what} in packing`,
    file: 'src/pipeline/stages',
    right: 'pack(program, context, ',
    wrong: '(async (...all) => damage(await pack(...all)))(program, context, ',
    damage,
    input: STATE,
  },
  {
    name: `${what} in a module pass`,
    file: 'src/interprocedural/remove-idle-start',
    right: 'start === undefined',
    wrong: '(editor.program = damage(editor.program), true)',
    damage,
    input: STATE,
  },
]);

const changesData = DAMAGES['a byte of data changes'];
const ELSEWHERE: Bug[] = [
  {
    ...DAMAGED[0],
    name: 'a byte of data changes in a run that lifts no function',
    options: { without: ['keep-smaller', 'ssa'] },
  },
  {
    name: 'a byte of data changes before the first pass',
    file: 'src/pipeline/stages',
    right: 'new Editor(program, context)',
    wrong: 'new Editor(damage(program), context)',
    damage: changesData,
    input: STATE,
  },
];

export const DECLARATION_BUGS: Record<string, Bug[]> = {
  'module passes': IN_PASSES,
  'the decoder of data': IN_THE_DECODER,
  'any stage': [...DAMAGED, ...ELSEWHERE],
};
