/** Runs the inputs that are easy to get wrong on JavaScriptCore, which differs from V8 where the standard leaves room. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { optimizeWith } from '#src/optimize.js';
import { differenceOnJsc } from '../support/behaviour.js';
import { fixture, fixturesIn } from '../support/fixtures.js';
import { callsFor, providerFor } from '../support/provider.js';
import { wat } from '../support/wat.js';

/** Its memory grows to 4 GiB, which the host would compare byte for byte. */
const TOO_LARGE = 'faults/empty_init_at_4_gib.wat';

const inputs = fixturesIn('faults')
  .map((name) => `faults/${name}`)
  .filter((path) => path.endsWith('.wat') && path !== TOO_LARGE);

for (const path of inputs) {
  test(`${path} does the same once optimized`, async (t) => {
    const input = await wat(fixture(path));
    for (const goal of ['brotli', 'raw']) {
      const { bytes } = await optimizeWith(input, { goal, fallbacks: false, verify: true, without: ['keep-smaller'] });
      const { refusal, difference } = await differenceOnJsc(input, bytes, callsFor(input), providerFor(input));
      if (refusal) return t.skip(refusal);
      assert.ifError(difference);
    }
  });
}

test('a call that only the subtype of an import allows is seen to be lost', async () => {
  const text = fixture('faults/import_subtype_call_indirect.wat');
  const [input, wrong] = await Promise.all(
    [text, text.replace('(call_indirect (type $sub) (i32.const 0))', 'unreachable')].map(wat),
  );
  const { difference } = await differenceOnJsc(input, wrong, callsFor(input), providerFor(input));
  assert.match(difference, /before: returned 3/);
});
