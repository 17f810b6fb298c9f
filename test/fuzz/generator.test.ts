/** The fuzzer is only as good as its programs: they must hold every construct, run far, and show what they compute. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { decodeBody } from '#src/wasm/decode-code.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { plain, withFields } from '#src/wasm/instr.js';
import { OPS, op } from '#src/wasm/ops.js';
import { difference, eventsOf, refusalOf } from '../support/behaviour.js';
import { rewriteBodies } from '../support/bodies.js';
import { encodeProgram, generateProgram } from './generate/program.js';

const PROGRAMS = Array.from({ length: 1000 }, (_, seed) => {
  const program = generateProgram(seed, 60);
  const bytes = encodeProgram(program);
  const ops = new Set(decodeModule(bytes).bodies.flatMap((body) => decodeBody(body).code.map((each) => each.op.name)));
  return { bytes, calls: program.calls, ops };
});

test('programs use every instruction for references, objects, tables and exceptions', () => {
  const features = ['reference-types', 'function-references', 'gc', 'tags', 'legacy-exceptions', 'exnref', 'tail-call'];
  const wanted = OPS.filter(({ feature }) => features.includes(feature)).map(({ name }) => name);
  assert.ok(wanted.includes('array.copy'));
  assert.deepEqual(
    wanted.filter((name) => !PROGRAMS.some(({ ops }) => ops.has(name))),
    [],
  );
});

test('most calls of a program return', async () => {
  const ends = [];
  for (const { bytes, calls } of PROGRAMS.slice(0, 60))
    ends.push(...(await eventsOf(bytes, calls)).map((events) => events.at(-1)));
  const returned = ends.filter((end) => end.startsWith('returned'));
  assert.ok(returned.length > 0.6 * ends.length, `${returned.length} of ${ends.length}`);
});

const becomes = (name) => (each) => [withFields(each, { op: op(name) })];
const drops = (count) => () => Array(count).fill(plain(op('drop')));

for (const [what, name, change] of [
  ['a lost write to a field', 'struct.set', drops(2)],
  ['a lost copy between arrays', 'array.copy', drops(5)],
  ['a lost write to a table', 'table.set', drops(2)],
  ['a field read without its sign', 'struct.get_s', becomes('struct.get_u')],
  ['a test that null fails', 'ref.test_null', becomes('ref.test')],
  ['a lost null check', 'ref.as_non_null', () => []],
  [
    'a tail call that stays in its try',
    'return_call',
    (each) => [withFields(each, { op: op('call') }), plain(op('return'))],
  ],
  ['a delegate that skips no handler', 'delegate', (each) => [withFields(each, { index: 0 })]],
  ['a try_table without its first clause', 'try_table', (each) => [withFields(each, { list: each.list.slice(3) })]],
]) {
  test(`some program shows ${what}`, async () => {
    for (const { bytes, calls } of PROGRAMS.filter(({ ops }) => ops.has(name))) {
      const broken = rewriteBodies(bytes, (body) => ({
        ...body,
        code: body.code.flatMap((each) => (each.op === op(name) ? change(each) : [each])),
      }));
      if (!(await refusalOf(broken)) && (await difference(bytes, broken, calls))) return;
    }
    assert.fail('every program behaves as before');
  });
}
