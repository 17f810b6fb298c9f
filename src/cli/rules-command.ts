/** `wasmfold rules` */
import { listRules, type RuleSummary } from '../combine/rules/index.js';
import { json, plural } from '../report/text.js';
import { InputError } from '../support/errors.js';
import { parseCommand } from './arguments.js';

const COMMAND = {
  usage: `List the folds.

Usage: wasmfold rules [WORD...]

With words, list only the rules whose group, name or text has them all.`,
  flags: { json: { help: 'print the list as JSON' } },
};

function describe({ group, name, text, requires }: RuleSummary): string {
  return `${group}: ${name}${requires ? ` (with --${requires})` : ''}\n${text.replace(/^/gm, '    ')}\n`;
}

export function rules(args: string[]): void {
  const parsed = parseCommand(COMMAND, args);
  if (!parsed) return;
  const { flags, paths: words } = parsed;
  const found = listRules().filter((rule) =>
    words.every((word) => describe(rule).toLowerCase().includes(word.toLowerCase())),
  );
  if (found.length === 0) throw new InputError(`no rule mentions ${words.join(' and ')}`);
  process.stdout.write(flags.json ? json(found) : `${found.map(describe).join('')}\n${plural(found.length, 'rule')}\n`);
}
