import assert from 'node:assert/strict';
import { optimizeWith } from '#src/optimize.js';
import { decodeBody } from '#src/wasm/decode-code.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { firstBodyIndex } from '#src/wasm/module.js';
import { assertSameCalls } from './behaviour.js';
import { wat } from './wat.js';

/**
 * Takes each function of a module through the SSA, and checks that the export `f` does the same for each argument.
 * Gives the report, and a way to count the instructions of `f` whose names match.
 */
export async function outcomeOf(fields: string, args = [0, 1, 2, 3], options = {}) {
  const input = await wat(`(module ${fields})`);
  const without = ['module', 'keep-smaller', 'pack'];
  const { bytes, report } = await optimizeWith(input, { fallbacks: false, goal: 'raw', without, ...options });
  assert.equal(report.functions.lifted, report.functions.total);
  await assertSameCalls(input, bytes, args);
  const module = decodeModule(bytes);
  const { index } = module.exports.find(({ name }) => name === 'f');
  const { code, locals } = decodeBody(module.bodies[index - firstBodyIndex(module)]);
  const count = (pattern: RegExp): number => code.filter(({ op }) => pattern.test(op.name)).length;
  return { report, count, locals, module };
}
