import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parseBudget } from '#src/report/size-budget.js';

test('budgets are read as people write them', () => {
  for (const text of ['200kB', '200 kB', '200KB', ' 200k ', '0.2MB', '.2 mb', '200000', '200000 bytes', 200_000]) {
    assert.equal(parseBudget(text), 200_000, String(text));
  }
  assert.equal(parseBudget('1.5 MiB'), 1_572_864);
});

test('anything else is refused, and quoted', () => {
  for (const text of ['', 'kB', '-1', '1,5 MB', '200 kg', '1 2', Number.NaN]) {
    assert.throws(() => parseBudget(text), { message: new RegExp(`^budget must be a size .* not "${text}"$`) });
  }
});
