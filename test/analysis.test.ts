import assert from 'node:assert/strict';
import { test } from 'node:test';
import { evaluate } from '#src/analysis/evaluate.js';
import { constantBits, partsOf, unsignedBits } from '#src/analysis/shapes.js';
import { Random } from './fuzz/random.js';
import { checkDemands, checkFacts, checkImplications } from './prove/transfers.js';
import { Engine, wrapperOf } from './support/engine.js';
import { ARITHMETIC, isNanOrTrap, operandsFor } from './support/samples.js';

// `npm run prove` takes every pair of facts.
test('facts hold of every value that their operands allow', () => {
  assert.equal(checkFacts(2, true, 3) ?? checkFacts(4, false, 211) ?? checkImplications(), undefined);
});

test('bits that are not demanded change nothing', () => {
  assert.equal(checkDemands(), undefined);
});

test('constants fold to the bits that the engine gives, and every scalar op folds', () => {
  const engine = new Engine(ARITHMETIC.map((each) => wrapperOf(each)));
  const random = new Random(1);
  ARITHMETIC.forEach((each, index) => {
    const { params, results } = each.op.signature;
    const isScalar = partsOf(each.op).shape.lanes === 1;
    for (let call = 0; call < (isScalar ? 300 : 15); call++) {
      const operands = operandsFor(each.op, random);
      const constants = operands.map((bits, at) => constantBits(params[at], bits));
      const [folded, expected] = [evaluate(each.op, constants, each.lane), engine.call(index, operands)];
      const where = `${each.op.name} of ${operands.map((bits) => bits.toString(16))}`;
      if (folded !== undefined) assert.equal(unsignedBits(results[0], folded), expected, where);
      else if (isScalar) assert.ok(isNanOrTrap(results[0], expected), where);
    }
  });
});
