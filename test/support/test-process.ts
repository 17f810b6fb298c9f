/** One of the processes of `test/run.ts`. It asks for a file whenever the tests of the last one have ended. */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { relative } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';

for (;;) {
  process.send?.('next');
  const [{ file }] = await once(process, 'message');
  if (file === undefined) break;
  const failure = await import(pathToFileURL(file).href).then(
    () => undefined,
    (error: unknown) => error,
  );
  // Tests run in the order in which they were declared, so this one ends after those of the file.
  await test(`${relative('.', file)} loads`, () => assert.ifError(failure));
}
process.disconnect();
