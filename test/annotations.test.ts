import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assemble } from '#lowering/binaryen/assemble.js';
import { callAnnotations, functionAnnotations } from '#src/program/annotations.js';
import { storedBody } from '#src/program/program.js';
import { loadBody } from '#src/program/stored-body.js';
import { O } from '#src/wasm/ops.js';
import { asMerged } from '#src/wasm/origin.js';
import { programFrom } from './support/packing.js';

test('annotations are found by function, and by the origin of a call or of its inlined copy', async () => {
  const program = programFrom(
    await assemble(`(module (import "env" "g" (func $g))
      (@binaryen.js.called) (@binaryen.inline "\\7f")
      (func (local i64) (call $g) (@binaryen.removable.if.unused) (call $g)))`),
  );
  assert.deepEqual(functionAnnotations(program, 1), { jsCalled: true, inline: 127 });
  const [plain, marked] = loadBody(storedBody(program, 1)).code.filter(({ op }) => op === O.call);
  const { inlined } = program;
  const calls = [plain, marked, inlined.copy(marked, plain), inlined.copy(plain, marked), asMerged(marked)];
  assert.deepEqual(
    calls.map((call) => callAnnotations(program, call).removableIfUnused),
    [undefined, true, true, undefined, undefined],
  );
});
