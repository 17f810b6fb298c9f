/** Decides whether a command line is wasm-opt's alone, or is to be refused. */
import { InputError } from '../../support/errors.js';
import { say } from '../terminal.js';
import { flagWithRole } from './bindings.js';
import type { WasmOptLine } from './flags.js';
import { isKnownToWasmOpt } from './process.js';

const ONLY_MODULES = 'wasmfold reads and writes only modules, and not the text format';

/** For the stand-in: whether the line asks for no optimized module, or for text that we neither read nor write. */
export function isForWasmOptAlone({ asksToOptimize, needsWasmfold, foreign, rest }: WasmOptLine): boolean {
  if (needsWasmfold || rest.includes('--version')) return false;
  const isFilter = rest.includes('-') && foreign.length === 0;
  if (!asksToOptimize || !(isFilter || rest.some((arg) => /^--output(=|$)/.test(arg)))) return true;
  const refused = flagWithRole(foreign, 'refused');
  const text = rest.find((arg) => /\.was?t$/.test(arg));
  if (refused ?? text) say(`warning: only wasm-opt optimizes this, because of ${refused ?? text}: ${ONLY_MODULES}`);
  return Boolean(refused ?? text);
}

export function refuseUnknownFlags({ foreign }: WasmOptLine): void {
  const refused = flagWithRole(foreign, 'refused');
  if (refused) throw new InputError(`cannot take ${refused}: ${ONLY_MODULES}`);
  const unknown = foreign.find(({ flag }) => !isKnownToWasmOpt(flag));
  if (unknown) throw new InputError(`unknown option '${unknown.flag}'; see --help`);
}
