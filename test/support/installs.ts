/** Installs of the packed package, outside the checkout. They need the registry. */

import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { CHECKOUT } from './projects.js';
import { folderWith } from './scratch.js';

/** Gives the standard output of a command, which must work. */
export function runWith(env: NodeJS.ProcessEnv, cwd: string, command: string, ...args: string[]): string {
  try {
    return execFileSync(command, args, { cwd, env: { ...process.env, ...env }, encoding: 'utf8', stdio: 'pipe' });
  } catch (error) {
    throw new Error(`${error.message}${error.stdout}`);
  }
}

export const run = (cwd: string, command: string, ...args: string[]): string => runWith({}, cwd, command, ...args);

/** Packs what has been built. Building again would rewrite files that other tests are loading. */
export function tarball(): string {
  const folder = folderWith();
  const packed = run(CHECKOUT, 'npm', 'pack', '--json', '--ignore-scripts', '--pack-destination', folder);
  return join(folder, JSON.parse(packed)[0].filename);
}
