/** What the commands' parsers have in common. */
import { createRequire } from 'node:module';
import type * as Commander from 'commander';
import { ExitStatus, say } from './terminal.js';

// Commander is CommonJS, and `require` loads it without the scan for exports that `import` makes.
const commander: typeof Commander = createRequire(import.meta.url)('commander');

export function command(name: string, description: string): Commander.Command {
  return new commander.Command(name)
    .description(description)
    .helpOption('-h, --help', 'show this help')
    .configureOutput({ outputError: (text) => say(text.replace('error: ', '').trim().replaceAll('\n', ' ')) })
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : ExitStatus.failed));
}

export const { Option } = commander;

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new commander.InvalidArgumentError('It must be a whole number from 1 up.');
  return Number(text);
}
