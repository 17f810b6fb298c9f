import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { sep } from 'node:path';
import { describe, it } from 'node:test';
import { OPS, op } from '#src/wasm/ops.js';

/** Comparing a name, searching in it, or building one to look an op up. */
const READS_A_NAME = [
  /\b(op\.name|\.?verb|\.family|\.stem)\.(startsWith|endsWith|includes|replace|split|slice)\(/,
  /\bop\.name [!=]==/,
  /(switch |\.test|\.exec|\.has|\.includes)\([\w.]*\bop\.name\)/,
  /\.(test|exec)\([\w.]*\b(verb|family|stem)\)/,
  /\[[\w.]*\bop\.name\](?!;)/,
  /\b(op|opNamed|findOp)\(`/,
];
/** The table itself, the languages in which rules name ops, and the checker, which reads ops in its own way on purpose. */
const MAY_READ_NAMES = /^src\/(wasm\/(mnemonic|ops)\.ts|combine\/(language|references)\/|verify\/)/;

describe('the classes of ops', () => {
  it('are the only way in which code tells kinds of op apart', () => {
    const files = ['src', 'lowering']
      .flatMap((root) => readdirSync(root, { recursive: true }).map((file) => `${root}/${file}`.replaceAll(sep, '/')))
      .filter((file) => file.endsWith('.ts') && !MAY_READ_NAMES.test(file));
    assert.ok(files.length > 100);
    const offending = files.flatMap((file) =>
      readFileSync(file, 'utf8')
        .split('\n')
        .filter((line) => READS_A_NAME.some((pattern) => pattern.test(line)))
        .map((line) => `${file}: ${line.trim()}`),
    );
    assert.deepEqual(offending, []);
  });

  it('give the parts of a conversion', () => {
    const { shape, stem, modifiers, isSigned, source } = op('i32x4.trunc_sat_f64x2_u_zero');
    assert.deepEqual(
      [shape?.name, stem, modifiers, isSigned, source?.name],
      ['i32x4', 'trunc', ['sat', 'zero'], false, 'f64x2'],
    );
    assert.equal(op('i64.extend16_s').sourceBits, 16);
  });

  it('relate each tail call to its call, and each width to the other', () => {
    const tailCalls = OPS.filter(({ returning }) => returning).map((each) => [each.name, each.returning?.name]);
    assert.deepEqual(tailCalls, [
      ['return_call', 'call'],
      ['return_call_indirect', 'call_indirect'],
      ['return_call_ref', 'call_ref'],
    ]);
    assert.equal(op('i32.shr_u').atOtherWidth, op('i64.shr_u'));
    assert.equal(op('f32.add').atOtherWidth, undefined);
  });
});
