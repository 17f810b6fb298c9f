/** `wasmfold symbolicate MAP < trace.txt` */
import { createInterface } from 'node:readline';
import { Symbolicator } from '../debug/symbolicate.js';
import { demangle } from '../report/demangle.js';
import { plural, printable } from '../report/text.js';
import { InputError } from '../support/errors.js';
import { parseCommand } from './arguments.js';
import { readInput, STANDARD_STREAM } from './files.js';
import { concerning, say } from './terminal.js';

const COMMAND = {
  usage: `Put files, lines and names into a stack trace.

Usage:
  wasmfold symbolicate MAP < trace.txt

MAP is a source map, a symbol map, or a module with DWARF or names.
The trace may come from V8, SpiderMonkey, JavaScriptCore or Wasmtime.`,
  flags: {},
};

export async function symbolicate(args: string[]): Promise<void> {
  const parsed = parseCommand(COMMAND, args);
  if (!parsed) return;
  const [path] = parsed.paths;
  if (parsed.paths.length !== 1 || path === STANDARD_STREAM) {
    throw new InputError('give one map, and the trace on standard input: wasmfold symbolicate MAP < trace.txt');
  }
  const display = { name: (symbol: string) => printable(demangle(symbol)), path: printable };
  const symbolicator = await concerning(path, async () => new Symbolicator(await readInput(path), display));
  for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
    process.stdout.write(`${symbolicator.rewrite(line)}\n`);
  }
  const { misfits, buildId } = symbolicator;
  if (misfits === 0) return;
  const build = buildId ? `build ${buildId}` : 'its module';
  say(`${path}: warning: ${plural(misfits, 'frame')} did not fit ${build}; the trace may be from another build`);
}
