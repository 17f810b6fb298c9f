import assert from 'node:assert/strict';
import { test } from 'node:test';
import { evaluate } from '#src/analysis/evaluate.js';
import { constantBits, shapeOfType, unsignedBits } from '#src/analysis/shapes.js';
import { optimizeWith } from '#src/optimize.js';
import { decodeBody } from '#src/wasm/decode-code.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { plain } from '#src/wasm/instr.js';
import { OPS } from '#src/wasm/ops.js';
import { V128 } from '#src/wasm/types.js';
import { Random } from '../fuzz/random.js';
import { checkDemands, checkFacts, checkImplications } from '../prove/transfers.js';
import { Engine, wrapperOf } from '../support/engine.js';
import { fixture } from '../support/fixtures.js';
import { ARITHMETIC, isNanOrTrap, operandsFor } from '../support/samples.js';
import { wat } from '../support/wat.js';

// `npm run prove` takes every pair of facts.
test('facts hold of every value that their operands allow', () => {
  assert.equal(checkFacts(2, true, 3) ?? checkFacts(4, false, 211) ?? checkImplications(), undefined);
});

test('bits that are not demanded change nothing', () => {
  assert.equal(checkDemands(), undefined);
});

test('constants fold to the bits that the engine gives, unless it gives a NaN or traps', () => {
  const engine = new Engine(ARITHMETIC.map((each) => wrapperOf(each)));
  const random = new Random(1);
  ARITHMETIC.forEach((each, index) => {
    const { params, results } = each.op.signature;
    const resultShape = results[0] === V128 ? each.op.shape : shapeOfType(results[0]);
    for (let call = 0; call < 300; call++) {
      const operands = operandsFor(each.op, random);
      const constants = operands.map((bits, at) => constantBits(params[at], bits));
      const [folded, expected] = [evaluate(each, constants), engine.call(index, operands)];
      const where = `${each.op.name} of ${operands.map((bits) => bits.toString(16))}`;
      if (folded !== undefined) assert.equal(unsignedBits(results[0], folded), expected, where);
      else assert.ok(isNanOrTrap(resultShape, expected), where);
    }
  });
});

test('relaxed instructions are left to the engine', () => {
  for (const op of OPS.filter(({ feature }) => feature === 'relaxed-simd')) {
    assert.equal(
      evaluate(
        plain(op),
        op.signature.params.map(() => 1n),
      ),
      undefined,
      op.name,
    );
  }
});

test('vector instructions on constants become one constant, unless that is longer', async () => {
  const input = await wat(fixture('regressions/simd_constants.wat'));
  const { bytes } = await optimizeWith(input, { goal: 'raw', fallbacks: false });
  const { bodies, exports } = decodeModule(bytes);
  for (const { name, index } of exports) {
    const vectorOps = decodeBody(bodies[index]).code.flatMap(({ op }) => (op.feature === 'simd' ? [op.name] : []));
    if (name === 'shorter_computed') assert.ok(!vectorOps.includes('v128.const'));
    else assert.deepEqual(vectorOps, [], name);
  }
});
