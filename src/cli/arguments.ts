/** Parses a command line, and writes its help, from one table of flags. */
import { parseArgs } from 'node:util';
import { InputError, messageOf } from '../support/errors.js';

export interface Flag {
  help: string;
  short?: string;
  /** For a flag that takes a value: what to call it in the help, or the words to choose from. */
  value?: string | readonly string[];
  /** It may be given more than once, and gives a list. */
  repeats?: true;
}

interface Command<Flags> {
  /** The help that goes above and below the list of flags. */
  usage: string;
  epilogue?: string;
  flags: Flags;
}

type ValueOf<F> = F extends { repeats: true }
  ? string[]
  : F extends { value: readonly (infer Choice)[] }
    ? Choice
    : F extends { value: string }
      ? string
      : true;
export type Values<Flags> = { [Name in keyof Flags]?: ValueOf<Flags[Name]> };

export const HELP_FLAG = { short: 'h', help: 'show this help' };

function helpText({ usage, epilogue }: Command<unknown>, flags: [string, Flag][]): string {
  const rows = flags.map(([name, { short, value = [], help }]) => {
    const spelling = `${short ? `-${short}, ` : ''}--${name} ${[value].flat().join('|')}`;
    return `  ${spelling.padEnd(26)}${spelling.length > 25 ? `\n${' '.repeat(28)}` : ''}${help}`;
  });
  return `${usage}\n\nOptions:\n${rows.join('\n')}\n${epilogue ? `\n${epilogue}\n` : ''}`;
}

function parseStrictly(
  args: string[],
  flags: [string, Flag][],
): { values: Record<string, unknown>; positionals: string[] } {
  const options = flags.map(([name, { short, value, repeats = false }]) => [
    name,
    { type: value ? 'string' : 'boolean', multiple: repeats, ...(short && { short }) },
  ]);
  try {
    return parseArgs({ args, options: Object.fromEntries(options), allowPositionals: true });
  } catch (error) {
    const [firstSentence] = messageOf(error).split(/\.\s/);
    throw new InputError(`${firstSentence[0].toLowerCase()}${firstSentence.slice(1)}; see --help`);
  }
}

/** Returns nothing if it was asked for help, which it prints. */
export function parseCommand<Flags extends Record<string, Flag>>(
  command: Command<Flags>,
  args: string[],
): { flags: Values<Flags>; paths: string[] } | undefined {
  const flags = Object.entries<Flag>({ ...command.flags, help: HELP_FLAG });
  const { values, positionals } = parseStrictly(args, flags);
  if (values.help) return void process.stdout.write(helpText(command, flags));
  for (const [name, { value }] of flags) {
    if (Array.isArray(value) && name in values && !value.includes(values[name])) {
      throw new InputError(`--${name} must be one of ${value.join(', ')}, not ${JSON.stringify(values[name])}`);
    }
  }
  return { flags: values as Values<Flags>, paths: positionals };
}

export function countFrom(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InputError(`${flag} must be a whole number from 1, not ${JSON.stringify(text)}`);
}
