#!/usr/bin/env node
/** Loads only the command that is asked for, so that `--help` and cache hits stay quick. */
import { fail } from './terminal.js';

async function run(args: string[]): Promise<void> {
  const [name, ...rest] = args;
  if (name === 'size' || name === 'diff') return (await import('./report-commands.js'))[name](rest);
  if (name === 'symbolicate') return (await import('./symbolicate-command.js')).symbolicate(rest);
  if (name === 'why') return (await import('./why-command.js')).why(rest);
  if (name === 'rules') return (await import('./rules-command.js')).rules(rest);
  return (await import('./optimize-command.js')).optimize(args);
}

// A reader such as `head` may close the pipe once it has seen enough.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') fail(error, 'standard output');
  process.exit();
});

await run(process.argv.slice(2)).catch(fail);
