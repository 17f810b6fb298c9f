#!/usr/bin/env node
/** Loads only the command that is asked for, so that `--help` and cache hits stay quick. */
import { fail } from './terminal.js';

interface CommandModule {
  run(args: string[]): Promise<void>;
}

const SUBCOMMANDS = new Map<string, () => Promise<CommandModule>>([]);

// A reader such as `head` may close the pipe once it has seen enough.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') fail(error, 'standard output');
  process.exit();
});

try {
  const args = process.argv.slice(2);
  const subcommand = SUBCOMMANDS.get(args[0]);
  if (subcommand) await (await subcommand()).run(args.slice(1));
  else await (await import('./optimize-command.js')).run(args);
} catch (error) {
  fail(error);
}
