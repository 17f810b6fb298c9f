/** Keeps the held-out modules away from the scripts that tune the optimizer. */
import { readFileSync } from 'node:fs';
import { decodeModule } from '#src/wasm/decode-module.js';
import { functionType } from '#src/wasm/module.js';
import { loadHeldOut } from './corpus.js';

/** The names and signatures of the exported functions, by which a module is still known after it is optimized. */
function interfaceOf(path: string): string {
  const module = decodeModule(readFileSync(path));
  const exported = module.exports.filter(({ kind }) => kind === 'func');
  const signatures = exported.map(({ name, index }) => {
    const { params, results } = functionType(module, index);
    return JSON.stringify([name, params, results]);
  });
  return signatures.sort().join();
}

/** Ends the process if one of the files is a held-out module, as it is shipped or optimized. */
export function refuseHeldOut(paths: string[]): void {
  const names = new Map(loadHeldOut().map(({ name, path }) => [interfaceOf(path), name]));
  for (const path of paths) {
    const name = names.get(interfaceOf(path));
    if (name) {
      console.error(`${path} has the exports of the held-out module ${name}, on which nothing may be tuned`);
      process.exit(2);
    }
  }
}
