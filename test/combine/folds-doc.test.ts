import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { BUILT_IN } from '#src/combine/built-in.js';
import { listRules } from '#src/combine/rules/index.js';
import { TESTED_ONLY } from '../prove/tested-only.js';
import { fixture, fixturesIn } from '../support/fixtures.js';

const doc = readFileSync(new URL('../../docs/folds.md', import.meta.url), 'utf8');
const rules = new Map(listRules().map((rule) => [rule.name, rule]));
const quoted = (text: string): string[] => [...text.matchAll(/"([^"]+)"/g)].map(([, name]) => name);
const rows = new Map([...doc.matchAll(/^\| (\w+) \| (.*) \|$/gm)].map(([, llvm, cell]) => [llvm, cell]));

test('every fold that the page names exists', () => {
  const known = new Set([...rules.keys(), ...Object.values(BUILT_IN)]);
  assert.deepEqual(
    quoted(doc).filter((name) => !known.has(name)),
    [],
  );
});

test('the page says which rules need --fast-math', () => {
  for (const cell of rows.values()) {
    const [exact, fast = ''] = cell.split('With `--fast-math`');
    for (const name of quoted(exact)) assert.equal(rules.get(name)?.requires, undefined, name);
    for (const name of quoted(fast)) assert.equal(rules.get(name).requires, 'fast-math', name);
  }
});

test('every LLVM function that a case names has rules on the page', () => {
  const files = fixturesIn('cases').filter((name) => name.endsWith('.wat'));
  const named = files.flatMap((file) => [...fixture(`cases/${file}`).matchAll(/^ {2};; (\w+)$/gm)]);
  assert.ok(named.length > 100);
  for (const [, llvm] of named) assert.ok(quoted(rows.get(llvm) ?? '').length > 0, llvm);
});

test('the page lists the rules that are only tested, which are at most 3% of all', () => {
  assert.deepEqual(quoted(doc.split('### Rules that are only tested')[1]), TESTED_ONLY);
  assert.ok(TESTED_ONLY.length <= 0.03 * rules.size);
});
