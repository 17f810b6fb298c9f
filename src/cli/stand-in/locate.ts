/** Finds how a script can reach this wasmfold, in a way that outlives an upgrade and a move of the project. */
import { existsSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';

const PACKAGE = fileURLToPath(new URL('../../../../', import.meta.url));
/** The command, from the package's folder. */
export const MAIN = relative(PACKAGE, fileURLToPath(new URL('../main.js', import.meta.url)));

/** The package's folder, which `isInProject` or is installed elsewhere, or else Yarn's map of packages in archives. */
export type Install = { folder: string; isInProject: boolean } | { pnpFile: string; project: string };

export function locateInstall(project: string): Install {
  if (process.versions.pnp) return { pnpFile: createRequire(import.meta.url).resolve('pnpapi'), project };
  // Under pnpm the real path has the version in it, and the link in `node_modules` does not.
  for (let parent = project; ; parent = dirname(parent)) {
    const folder = join(parent, 'node_modules', 'wasmfold');
    if (existsSync(folder) && realpathSync(folder) === realpathSync(PACKAGE)) return { folder, isInProject: true };
    if (parent === dirname(parent)) return { folder: PACKAGE, isInProject: false };
  }
}
