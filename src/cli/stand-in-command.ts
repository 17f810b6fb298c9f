/** `wasmfold stand-in [FOLDER]`: writes a `wasm-opt` for shells and one for Windows, which both start this wasmfold. */
import { chmodSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { InputError } from '../support/errors.js';
import { parseCommand } from './arguments.js';
import { concerning } from './terminal.js';

const COMMAND = {
  usage: `Make a wasm-opt that build tools can call, and that runs wasmfold.

Usage:
  wasmfold stand-in [FOLDER]   write it into FOLDER (default: .tools)`,
  flags: {},
};

export async function standIn(args: string[]): Promise<void> {
  const parsed = parseCommand(COMMAND, args);
  if (!parsed) return;
  const [folder = '.tools', extra] = parsed.paths;
  if (extra !== undefined) throw new InputError('stand-in takes one folder');
  const main = fileURLToPath(new URL('./main.js', import.meta.url));
  const scripts = {
    'wasm-opt': `#!/bin/sh\nexec node '${main.replaceAll("'", "'\\''")}' wasm-opt "$@"\n`,
    'wasm-opt.cmd': `@node "${main.replaceAll('%', '%%')}" wasm-opt %*\r\n`,
  };
  await concerning(`cannot write into ${folder}`, () => {
    mkdirSync(folder, { recursive: true });
    for (const [name, text] of Object.entries(scripts)) {
      // Writing through a link of that name would overwrite what it leads to.
      rmSync(join(folder, name), { force: true });
      writeFileSync(join(folder, name), text);
      chmodSync(join(folder, name), 0o755);
    }
  });
  process.stdout.write(`${join(folder, 'wasm-opt')}\n`);
}
