/** A module hook that keeps tsx from rewriting Binaryen's huge script, which would add ten seconds to each test file. */
import { readFileSync } from 'node:fs';

export function load(url, context, next) {
  if (!url.endsWith('/node_modules/binaryen/index.js')) return next(url, context);
  return { format: 'module', source: readFileSync(new URL(url)), shortCircuit: true };
}
