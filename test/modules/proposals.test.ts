/** Modules that use a proposal that wasmfold does not implement. */
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { optimize } from '#src/index.js';
import { optimizeWith } from '#src/optimize.js';
import { customSectionsOnly } from '#src/wasm/decode-module.js';
import { MODULE_HEADER, splitSections } from '#src/wasm/sections.js';
import { sectionNames } from '../support/modules.js';
import { wat } from '../support/wat.js';

const binary = (hex) => Buffer.concat([MODULE_HEADER, Buffer.from(hex, 'hex')]);
const namesIn = (bytes) => sectionNames(customSectionsOnly(splitSections(bytes)));

/** Fields in the text format, or else the sections that Binaryen 132 writes. */
const USES = {
  'acquire/release atomics': [
    binary('01060160017f017f030201000504010301010a0b0109002000fe101201000b'),
    binary('010401600000030201000504010301010a07010500fe03010b'),
  ],
  'compact imports': [binary('010401600000020a010165007f0101660000')],
  'custom descriptors': [
    '(type $f (func)) (import "e" "g" (func (exact (type $f))))',
    '(type $s (struct)) (func (param (ref (exact $s))))',
    '(rec (type $s (descriptor $d) (struct)) (type $d (describes $s) (struct)))',
  ],
  'custom page sizes': ['(memory 1 (pagesize 1))', '(import "e" "m" (memory 1 (pagesize 1)))'],
  'half-precision floats': [binary('01060160017b017b030201000a090107002000fdb0020b')],
  'memory control': ['(memory 1) (func (memory.discard (i32.const 0) (i32.const 0)))'],
  'multibyte array access': [binary('010a025e780160016400017f030201010a0c010a0020004100282200000b')],
  'shared-everything threads': [
    '(global (shared mut i32) (i32.const 0))',
    '(import "e" "g" (global (shared i32)))',
    '(table shared 1 (ref null (shared func)))',
    '(type (shared (func)))',
    '(func (drop (ref.i31_shared (i32.const 0))))',
    '(global (mut i32) (i32.const 0)) (func (drop (global.atomic.get seqcst 0)))',
    binary('010401600000030201000a06010400fe040b'),
  ],
  'stack switching': [
    '(tag (param i32) (result i64))',
    '(import "e" "t" (tag (result i64)))',
    '(type $f (func)) (type (cont $f))',
    '(func (param contref))',
    '(tag $t) (func (suspend $t))',
  ],
  stringref: [binary('0e0400010161'), binary('01050160016700')],
};

describe('a module that uses an unknown proposal', () => {
  for (const [proposal, uses] of Object.entries(USES)) {
    test(`comes back unchanged, with a warning that names ${proposal}`, async () => {
      for (const use of uses) {
        const input = typeof use === 'string' ? await wat(`(module ${use})`) : use;
        const { bytes, report } = await optimize(input);
        assert.deepEqual([Buffer.from(bytes), report.unknownProposal], [Buffer.from(input), proposal]);
        assert.ok(report.warnings[0].includes(proposal));
      }
    });
  }

  test('is told from one that is only invalid', async () => {
    const overAligned = binary('0104016000000302010005030100010a0a01080041002820001a0b');
    await assert.rejects(optimize(overAligned), /alignment is larger than the access/);
  });

  const withSections = (first = '') =>
    wat(`(module ${first} (tag (result i64)) (func $private (export "f"))
      (@custom ".debug_str" "private.c") (@custom "mine" "") (@custom "sourceMappingURL" "\\01a") (@custom "signature" ""))`);

  test('loses the sections that were to be stripped, and only those', async () => {
    const input = await withSections();
    const { bytes, report } = await optimize(input, { strip: true });
    assert.deepEqual(namesIn(bytes), ['mine']);
    assert.equal(report.stages.find(({ name }) => name === 'strip').saved, input.length - bytes.length);
    assert.match(report.warnings.join(), /removed a signature/);
    const dwarfOnly = await optimizeWith(input, { stripSections: ['.debug_info'] });
    assert.deepEqual(namesIn(dwarfOnly.bytes), ['mine', 'name']);
    for (const options of [{}, { strip: true, keepDebugInfo: true }]) {
      assert.deepEqual((await optimize(input, options)).bytes, new Uint8Array(input));
    }
  });

  test('loses its link to a source map only if stripping moves the code', async () => {
    const hasLink = async (place) => {
      const input = await withSections(`(@custom "producers" (${place}) "\\00")`);
      return namesIn((await optimizeWith(input, { stripSections: ['producers'] })).bytes).includes('sourceMappingURL');
    };
    assert.deepEqual([await hasLink('before first'), await hasLink('after last')], [false, true]);
  });
});
