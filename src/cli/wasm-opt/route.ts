/** Decides whether a command line is wasm-opt's alone, or is to be refused. */
import { InputError } from '../../support/errors.js';
import { say } from '../terminal.js';
import type { WasmOptLine } from './flags.js';
import { isKnownToWasmOpt } from './process.js';

const WRITES_TEXT = ['-S', '--emit-text'];

/** For the stand-in: whether the line asks for no optimized module, or for text that we neither read nor write. */
export function isForWasmOptAlone({ asksToOptimize, needsWasmfold, foreign, rest }: WasmOptLine): boolean {
  if (needsWasmfold || rest.includes('--version')) return false;
  const isFilter = rest.includes('-') && foreign.length === 0;
  if (!asksToOptimize || !(isFilter || rest.some((arg) => /^--output(=|$)/.test(arg)))) return true;
  const hasText = foreign.some(({ flag }) => WRITES_TEXT.includes(flag)) || rest.some((arg) => /\.was?t$/.test(arg));
  if (hasText) say('warning: only wasm-opt optimizes this, since wasmfold neither reads nor writes the text format');
  return hasText;
}

export function refuseUnknownFlags({ foreign }: WasmOptLine): void {
  for (const { flag } of foreign) {
    if (!isKnownToWasmOpt(flag)) throw new InputError(`unknown option '${flag}'; see --help`);
    if (WRITES_TEXT.includes(flag)) throw new InputError(`${flag} asks for text, and wasmfold writes only modules`);
  }
}
