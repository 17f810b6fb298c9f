/** `wasmfold why FILE FUNCTION` */
import { isSavedReport } from '../report/saved.js';
import { json } from '../report/text.js';
import { whyReport } from '../report/why.js';
import { whyText } from '../report/why-text.js';
import { InputError } from '../support/errors.js';
import { countFrom, parseCommand } from './arguments.js';
import { inputName, readInput, STANDARD_STREAM, terminalOf, writeOutput } from './files.js';
import { concerning } from './terminal.js';

const COMMAND = {
  usage: `Show what keeps a function in a module, and what would go with it.

Usage: wasmfold why FILE FUNCTION

FUNCTION is a name or a part of one, an export, an import or an index.`,
  flags: {
    chains: { value: 'COUNT', help: 'the most chains to show (default: 3)' },
    top: { value: 'COUNT', help: 'the most functions to list (default: 15)' },
    json: { help: 'print the report as JSON' },
  },
};

export async function why(args: string[]): Promise<void> {
  const parsed = parseCommand(COMMAND, args);
  if (!parsed) return;
  const { flags, paths } = parsed;
  const [path, ...words] = paths;
  const query = words.join(' ').trim();
  if (query === '') throw new InputError('why needs a file and a function: wasmfold why FILE FUNCTION');
  const [chains = 3, top = 15] = [countFrom('--chains', flags.chains), countFrom('--top', flags.top)];
  const report = await concerning(inputName(path), async () => {
    const bytes = await readInput(path);
    if (isSavedReport(path, bytes)) throw new InputError('a saved report holds no calls; give the module itself');
    return whyReport(bytes, query, chains);
  });
  await writeOutput(STANDARD_STREAM, flags.json ? json(report) : whyText(report, top, terminalOf(STANDARD_STREAM)));
}
