/**
 * `npm test` runs the test files of `test/` itself in two processes. With one for each file, most of the time would go into loading
 * Binaryen and warming V8 up again.
 */
import { readdirSync } from 'node:fs';

const FOLDER = new URL('..', import.meta.url);

export async function runHalf(half: 0 | 1): Promise<void> {
  const files = readdirSync(FOLDER).filter((name) => name.endsWith('.test.ts'));
  for (const name of files.sort().filter((_, at) => at % 2 === half)) await import(new URL(name, FOLDER).href);
}
