import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assemble } from '#lowering/binaryen/assemble.js';
import { Editor } from '#src/interprocedural/editor.js';
import { optimizeWith } from '#src/optimize.js';
import { settingsFrom } from '#src/options.js';
import { readAnnotationSections } from '#src/program/annotation-sections.js';
import { callAnnotations, functionAnnotations } from '#src/program/annotations.js';
import { storedBody } from '#src/program/program.js';
import { loadBody } from '#src/program/stored-body.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { encodeModule } from '#src/wasm/encode-module.js';
import { UNLIMITED } from '#src/wasm/host-limits.js';
import { O } from '#src/wasm/ops.js';
import { asMerged } from '#src/wasm/origin.js';
import { SectionId } from '#src/wasm/sections.js';
import { fixture } from '../support/fixtures.js';
import { sectionNames } from '../support/modules.js';
import { programFrom } from '../support/packing.js';
import { times } from '../support/wat.js';

const optimize = (input, options = {}) =>
  optimizeWith(input, { fallbacks: false, jobs: 1, without: ['keep-smaller'], ...options });
const optimized = async (text: string, options = {}) =>
  programFrom((await optimize(await assemble(text), options)).bytes);
const exported = ({ exports }, wanted: string): number => exports.find(({ name }) => name === wanted).index;
const callsIn = (program, id: number) => loadBody(storedBody(program, id)).code.filter(({ op }) => op === O.call);
const LOG = '(import "env" "log" (func $log (param i32)))';

test('annotations are found by function, and by the origin of a call or of its inlined copy', async () => {
  const program = programFrom(
    await assemble(`(module (import "env" "g" (func $g))
      (@binaryen.js.called) (@binaryen.inline "\\7f")
      (func (local i64) (call $g) (@binaryen.removable.if.unused) (call $g)))`),
  );
  assert.deepEqual(functionAnnotations(program, 1), { jsCalled: true, inline: 127 });
  const [plain, marked] = callsIn(program, 1);
  const { inlined } = program;
  const calls = [plain, marked, inlined.copy(marked, plain), inlined.copy(plain, marked), asMerged(marked)];
  assert.deepEqual(
    calls.map((call) => callAnnotations(program, call).removableIfUnused),
    [undefined, true, true, undefined, undefined],
  );
});

test('a function that the host calls keeps its mark', async () => {
  const program = await optimized(fixture('faults/js_called.wat'));
  const callback = loadBody(storedBody(program, exported(program, 'f'))).code.find(({ op }) => op === O.refFunc);
  assert.deepEqual([...program.annotations.functions], [[callback.index, { jsCalled: true }]]);
});

test('each annotation follows its function past removed imports and functions', async () => {
  const marks = {
    'binaryen.js.called': { jsCalled: true },
    'binaryen.idempotent': { idempotent: true },
    'binaryen.removable.if.unused': { removableIfUnused: true },
    'binaryen.inline "\\7f"': { inline: 127 },
    'metadata.code.inline "\\03"': { engineInline: 3 },
  };
  const functions = Object.keys(marks).map(
    (mark, at) => `(@${mark}) (func) (@${mark}) (func (export "${at}") (call $log (i32.const ${at})))`,
  );
  const program = await optimized(`(module (import "env" "unused" (func)) ${LOG} ${functions.join(' ')})`);
  assert.equal(program.annotations.functions.size, functions.length);
  for (const [at, expected] of Object.values(marks).entries()) {
    assert.deepEqual(functionAnnotations(program, exported(program, `${at}`)), expected);
  }
});

test('a merged function has the duties of both, and functions with different promises stay apart', async () => {
  const code = `(param i32) ${times(9, () => '(call $log (local.get 0))')}`;
  const inTable = (functions: string[]) =>
    optimized(`(module ${LOG} (table 2 funcref) (elem (i32.const 0) $a $b) ${functions.join(' ')}
      (func (export "f") (param i32) (call_indirect (param i32) (local.get 0) (local.get 0))))`);
  const twins = [`(@binaryen.js.called) (func $a ${code})`, `(func $b ${code})`];
  for (const order of [twins, twins.toReversed()]) {
    const program = await inTable(order);
    assert.equal(program.bodies.length, 2);
    assert.deepEqual([...program.annotations.functions], [[program.elements[0].items[0], { jsCalled: true }]]);
  }
  assert.equal((await inTable([twins[0], `(@binaryen.idempotent) ${twins[1]}`])).bodies.length, 3);
});

test('annotations stay on a call that is inlined', async () => {
  const program = await optimized(`(module ${LOG}
    (func $inner (@binaryen.idempotent) (@metadata.code.inline "\\00") (call $log (i32.const 2)))
    (func (export "f") nop (call $log (i32.const 1)) (call $inner) (call $log (i32.const 3))))`);
  assert.deepEqual(
    callsIn(program, exported(program, 'f')).map((call) => callAnnotations(program, call)),
    [{}, { engineInline: 0, idempotent: true }, {}],
  );
});

test('a call to outlined code does not take the promise of a call inside it', async () => {
  const run = `(@binaryen.idempotent) ${times(12, (at) => `(call $log (i32.const ${1000 + at}))`)}`;
  const own = (at: number) => times(at + 1, () => '(call $other)');
  const functions = times(4, (at) => `(func (export "${at}") ${own(at)} ${run})`);
  const program = await optimized(`(module ${LOG} (import "env" "other" (func $other)) ${functions})`, {
    outline: true,
    goal: 'raw',
  });
  assert.ok(program.bodies.length > 4);
  assert.equal(program.annotations.instructions.size, 0);
});

test('a function that is never to be inlined stays a function', async () => {
  const program = await optimized(fixture('faults/never_inline_hint.wat'), { level: 'O3' });
  const [call] = callsIn(program, exported(program, 'f'));
  assert.deepEqual([...program.annotations.functions], [[call.index, { inline: 0 }]]);
});

test('the inliner is told what a call or its callee asks, and "never" wins', async () => {
  const [never, always] = ['(@binaryen.inline "\\00")', '(@binaryen.inline "\\7f")'];
  const program = programFrom(
    await assemble(`(module (func $plain) ${never} (func $never) ${always} (func $always)
      (func (call $plain) ${never} (call $plain) ${always} (call $plain) ${always} (call $never)
        (call $always) ${never} (call $always)))`),
  );
  const editor = new Editor(program, { settings: settingsFrom({}), features: new Set(), allowance: UNLIMITED });
  const calls = callsIn(program, 3);
  assert.deepEqual(
    [...calls, asMerged(calls[0])].map((call) => editor.inlineHint(call)),
    [undefined, 'never', 'always', 'never', 'always', 'never', 'never'],
  );
});

for (const [what, name, content, warning] of [
  ['unknown', 'metadata.code.instr_freq', [1, 0, 1, 3, 1, 9], /"metadata.code.instr_freq".*unknown/],
  ['truncated', 'metadata.code.branch_hint', [1, 0, 1, 3], /"metadata.code.branch_hint".*malformed/],
  ['of no function', 'binaryen.js.called', [1, 9, 1, 0, 0], /"binaryen.js.called".*malformed/],
  ['on no branch', 'metadata.code.branch_hint', [1, 0, 1, 1, 1, 1], /1 of .*"metadata.code.branch_hint".*wrong place/],
] as const) {
  test(`annotations that are ${what} are removed, with a warning that names them`, async () => {
    const module = decodeModule(
      await assemble('(module (func (export "f") (param i32) (if (local.get 0) (then unreachable))))'),
    );
    const customSections = [{ name, bytes: Uint8Array.from(content), after: SectionId.export }];
    const { bytes, report } = await optimize(encodeModule({ ...module, customSections }));
    assert.deepEqual(sectionNames(decodeModule(bytes)), []);
    assert.match(report.warnings.join(), warning);
  });
}

test('a section of annotations goes on request, and then counts as stripped', async () => {
  const input = await assemble(fixture('faults/js_called.wat'));
  const { bytes, report } = await optimize(input, { stripSections: ['binaryen.js.called'] });
  assert.equal(readAnnotationSections(decodeModule(bytes)).size, 0);
  assert.deepEqual([report.removedSections.map(({ name }) => name), report.warnings], [['binaryen.js.called'], []]);
});
