import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { loadFresh } from '../../bench/corpus.js';
import { checkRatchet, type Sizes, verdictOn } from '../../bench/ratchet.js';
import { readRecords, updateRecords } from '../../bench/records.js';
import { folderWith } from '../support/scratch.js';

describe('the ratchet', () => {
  const recorded: Sizes = { raw: 30_000, gzip: 12_000, brotli: 10_000 };

  it('lets either compressed size move by 0.3%, and no more', () => {
    assert.equal(verdictOn({ raw: 33_000, gzip: 12_035, brotli: 9_971 }, recorded), 'holds');
    assert.equal(verdictOn({ ...recorded, brotli: 10_031 }, recorded), 'grew');
    assert.equal(verdictOn({ ...recorded, gzip: 12_037, brotli: 9_000 }, recorded), 'grew');
    assert.equal(verdictOn({ ...recorded, brotli: 9_969 }, recorded), 'shrank');
  });

  it('fails on a missing module and on a planted 1% growth, until that module is updated', async (t) => {
    t.mock.method(console, 'log', () => {});
    const file = join(folderWith({ 'ratchet.json': JSON.stringify({ other: recorded }) }), 'ratchet.json');
    const modules = loadFresh().filter(({ name }) => name === 'cart');
    const passes = async (update: boolean): Promise<boolean> => (await checkRatchet(modules, file, update)).passed;

    assert.equal(await passes(false), false);
    assert.equal(await passes(true), true);
    assert.equal(await passes(false), true);

    const { cart } = readRecords<Sizes>(file);
    const planted = { ...cart, brotli: cart.brotli / 1.01 };
    updateRecords(file, { cart: planted });
    assert.equal(await passes(false), false);
    assert.deepEqual(readRecords(file), { cart: planted, other: recorded });
    assert.equal(await passes(true), true);
    assert.deepEqual(readRecords(file), { cart, other: recorded });
  });
});
