import assert from 'node:assert/strict';
import { test } from 'node:test';
import { combine } from '#src/combine/combine.js';
import { instancesOf } from '#src/combine/language/rule.js';
import { GROUPS, RULES } from '#src/combine/rules/index.js';
import { assertValid } from '#src/ir/verify.js';
import { lift } from '#src/lift/lift.js';
import { numberValues } from '#src/passes/number-values.js';
import { simplifyFlow } from '#src/passes/simplify-flow.js';
import type { Feature } from '#src/wasm/types.js';
import { Random } from '../fuzz/random.js';
import { Engine, HOST } from '../support/engine.js';
import { bodiesOf } from '../support/lowered.js';
import { agree } from '../support/samples.js';
import { shapeIn, witnessOf } from '../support/witness.js';

const FEATURES = new Set<Feature>(['sign-ext', 'simd', 'nontrapping-float-to-int']);
const EXTRA_TRIES = 300;
const CALLS = 12;

function combined({ body, signature }, requires) {
  const func = lift(body, signature, HOST, FEATURES);
  const fired = {};
  const [fastMath, trapsNeverHappen] = [requires === 'fast-math', requires === 'traps-never-happen'];
  numberValues(func, 'raw');
  combine(func, { features: FEATURES, goal: 'raw', fastMath, trapsNeverHappen, fired });
  simplifyFlow(func);
  assertValid(func);
  return { func, fired };
}

/** One function for each text of the rule, and then more until the rule has fired. */
function trialsOf(rule) {
  const random = new Random(1);
  const trials = [];
  const instances = rule.texts.map((text) => instancesOf(rule, text));
  let hasFired = false;
  for (let at = 0; at < instances.length || (!hasFired && at < EXTRA_TRIES); at++) {
    const instance = random.pick(instances[at % instances.length]);
    const witness = witnessOf(instance, random, at < instances.length);
    if (!witness) continue;
    const { func, fired } = combined(witness, rule.requires);
    hasFired ||= rule.name in fired;
    if (at < instances.length || hasFired) trials.push({ instance, witness, func });
  }
  return { hasFired, trials };
}

for (const [group, rules] of Object.entries(GROUPS)) {
  test(`each ${group} rule fires, and the engine gives the same results after it`, () => {
    const outcomes = rules.map(trialsOf);
    const trials = outcomes
      .flatMap((each) => each.trials)
      .filter(({ instance }) => instance.rule.requires !== 'fast-math');
    const before = new Engine(trials.map(({ witness }) => witness));
    const funcs = trials.map(({ func }) => func);
    const after = new Engine(bodiesOf(funcs, HOST).map((body, at) => ({ signature: funcs[at].signature, body })));
    trials.forEach(({ instance, witness }, index) => {
      for (let call = 0; call < CALLS; call++) {
        const args = witness.args();
        const expected = before.call(index, args);
        if (expected === 'trap' && instance.rule.requires) continue;
        const actual = after.call(index, args);
        const where = `${instance.text} at ${instance.shape.name} on ${args}: ${actual}, not ${expected}`;
        assert.ok(agree(shapeIn(instance, instance.pattern.type), expected, actual), where);
        if (witness.signature.results.length === 0) assert.ok(before.memory.equals(after.memory), where);
      }
    });
    const silent = rules.filter((_, at) => !outcomes[at].hasFired).map(({ name }) => name);
    assert.deepEqual(silent, []);
  });
}

test('a rule that needs a flag does not fire without it', () => {
  for (const rule of RULES.filter(({ requires }) => requires)) {
    for (const { witness } of trialsOf(rule).trials) assert.ok(!(rule.name in combined(witness, undefined).fired));
  }
});

test('no two rules have one name', () => {
  assert.equal(new Set(RULES.map(({ name }) => name)).size, RULES.length);
});
