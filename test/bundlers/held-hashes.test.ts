import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { test } from 'node:test';
import { HeldHashes } from '#src/bundlers/held-hashes.js';

const FORMS = [
  (digest) => `${digest.toString('hex')}  app.wasm\n`,
  (digest) => `{"hash":"${digest.toString('hex').toUpperCase()}"}`,
  (digest, algorithm) => `<link integrity="${algorithm}-${digest.toString('base64')}">`,
  (digest) => `app.wasm,${digest.toString('base64url')},12`,
  (digest) => `"${digest.toString('base64').replaceAll('+', '\\u002B').replaceAll('/', '\\/')}"`,
  (digest) => `"${digest.toString('base64').replaceAll('+', '&#x2B;')}"`,
  (digest) => `app.wasm?h=${encodeURIComponent(digest.toString('base64'))}`,
];

test('a hash is found in each usual form, and only for its own bytes', () => {
  for (let seed = 0; seed < 20; seed++) {
    const bytes = Uint8Array.of(seed);
    for (const algorithm of ['sha1', 'sha256', 'sha384', 'sha512']) {
      for (const form of FORMS) {
        const text = form(createHash(algorithm).update(bytes).digest(), algorithm);
        const held = new HeldHashes(() => [['manifest', Buffer.from(text)]]);
        assert.deepEqual([held.holderOf(bytes), held.holderOf(Uint8Array.of(seed, 0))], ['manifest', undefined], text);
      }
    }
  }
});
