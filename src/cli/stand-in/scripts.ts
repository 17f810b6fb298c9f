/** The text of the stand-in: a Node script, and a batch file that starts it on Windows. */
import { join, relative, sep } from 'node:path';
import { type Install, MAIN } from './locate.js';

/** Tells our own files from a real wasm-opt, which must not be replaced. */
export const MARK = 'Made by `wasmfold stand-in`.';

const literal = (path: string): string => JSON.stringify(path.replaceAll(sep, '/'));

function startingWasmfold(folder: string, install: Install): string {
  const from = (path: string): string => `resolve(here, ${literal(relative(folder, path))})`;
  if ('folder' in install) {
    const main = join(install.folder, MAIN);
    return `const main = ${install.isInProject ? from(main) : literal(main)};
process.argv.splice(1, 1, main, 'wasm-opt');
await import(pathToFileURL(main));`;
  }
  // Only Yarn's hooks can read its archives, and they must also reach the threads and processes that we start.
  return `const pnp = ${from(install.pnpFile)};
const api = (await import('node:module')).createRequire(pnp)(pnp);
const main = resolve(api.resolveToUnqualified('wasmfold', ${from(install.project)} + '/'), ${literal(MAIN)});
const loader = pathToFileURL(resolve(pnp, '../.pnp.loader.mjs'));
const hooks = \`--require \${JSON.stringify(pnp)} --experimental-loader \${loader} --disable-warning=ExperimentalWarning\`;
if (!process.versions.pnp) process.env.NODE_OPTIONS = \`\${hooks} \${process.env.NODE_OPTIONS ?? ''}\`;
const args = [main, 'wasm-opt', ...process.argv.slice(2)];
const { spawnSync } = await import('node:child_process');
process.exitCode = spawnSync(process.execPath, args, { stdio: 'inherit' }).status ?? 1;`;
}

/** By file name. The script has no extension, so it must be valid both as CommonJS and as an ES module. */
export function scriptsFor(folder: string, install: Install, realWasmOpt?: string): Record<string, string> {
  const choice = realWasmOpt ? `process.env.WASMFOLD_WASM_OPT = ${literal(realWasmOpt)};\n` : '';
  const body = `const { dirname, resolve } = await import('node:path');
const { pathToFileURL } = await import('node:url');
const here = dirname((await import('node:fs')).realpathSync(process.argv[1]));
${choice}${startingWasmfold(folder, install)}`;
  return {
    'wasm-opt': `#!/usr/bin/env node\n// ${MARK}\n(async () => {\n${body.replace(/^/gm, '  ')}\n})();\n`,
    'wasm-opt.cmd': `@rem ${MARK}\r\n@node "%~dp0wasm-opt" %*\r\n`,
  };
}
