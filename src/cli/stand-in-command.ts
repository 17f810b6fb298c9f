/** `wasmfold stand-in [FOLDER]`: writes a `wasm-opt` that starts this wasmfold. */
import {
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import { InputError } from '../support/errors.js';
import { parseCommand } from './arguments.js';
import { locateInstall } from './stand-in/locate.js';
import { MARK, scriptsFor } from './stand-in/scripts.js';
import { concerning } from './terminal.js';

const COMMAND = {
  usage: `Make a wasm-opt that build tools can call, and that runs wasmfold.

Usage:
  wasmfold stand-in [FOLDER]   write it into FOLDER (default: .tools)`,
  flags: {
    binaryen: { value: 'FOLDER', help: "call the real wasm-opt in this folder, and link Binaryen's other tools" },
  },
};

const WASM_OPT = /^wasm-opt(\.exe)?$/;
const OTHER_TOOL = /^(wasm-(as|ctor-eval|dis|emscripten-finalize|merge|metadce|split)|wasm2js)(\.exe)?$/;

const isStandIn = (path: string): boolean => readFileSync(path).subarray(0, 100).includes(MARK);

/** The real wasm-opt in a folder, and the names of the tools that Emscripten expects beside it. */
function toolsIn(folder: string): { wasmOpt: string; others: string[] } {
  const names = readdirSync(folder);
  const name = names.find((each) => WASM_OPT.test(each));
  if (!name || isStandIn(join(folder, name))) throw new InputError('there is no real wasm-opt in it');
  return { wasmOpt: resolve(folder, name), others: names.filter((each) => OTHER_TOOL.test(each)) };
}

/** Removes links and earlier stand-ins. Any other file is someone's program. */
function makeRoom(paths: string[]): void {
  const taken = paths.find((path) => lstatSync(path, { throwIfNoEntry: false })?.isFile() && !isStandIn(path));
  if (taken) throw new InputError(`${taken} is another program; remove it, or name another folder`);
  for (const path of paths) rmSync(path, { force: true });
}

export async function standIn(args: string[]): Promise<void> {
  const parsed = parseCommand(COMMAND, args);
  if (!parsed) return;
  const [folder = '.tools', extra] = parsed.paths;
  if (extra !== undefined) throw new InputError('stand-in takes one folder');
  const { binaryen = '' } = parsed.flags;
  const { wasmOpt, others = [] } = binaryen ? await concerning(binaryen, () => toolsIn(binaryen)) : {};
  await concerning(`cannot write into ${folder}`, () => {
    mkdirSync(folder, { recursive: true });
    const place = realpathSync(folder);
    if (binaryen && place === realpathSync(binaryen)) throw new InputError('the real wasm-opt is there');
    const scripts = scriptsFor(place, locateInstall(realpathSync('.')), wasmOpt);
    makeRoom([...Object.keys(scripts), ...others].map((name) => join(folder, name)));
    for (const [name, text] of Object.entries(scripts)) writeFileSync(join(folder, name), text, { mode: 0o755 });
    for (const name of others) symlinkSync(resolve(binaryen, name), join(folder, name));
  });
  process.stdout.write(`${join(folder, 'wasm-opt')}\n`);
}
