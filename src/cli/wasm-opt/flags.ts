/**
 * Sorts a command line into what is ours and what is wasm-opt's. Its flags, such as `-Oz` and `-tnh`, fit no usual
 * parser, so this comes first. If any is not ours, the line goes to the real wasm-opt, in order, before we run.
 */
import { type InternalOptions, LEVELS } from '../../run/options.js';

export interface WasmOptLine {
  /** What the flags say that binds our own stages. */
  options: InternalOptions & Required<Pick<InternalOptions, 'stripSections' | 'noInline'>>;
  keepsNames: boolean;
  stripsDwarf: boolean;
  /** Whether it has an `-O` other than `-O0`, or a flag that only we have. */
  asksToOptimize: boolean;
  /** The flags that we do not own, without their values. */
  foreign: string[];
  /** All that wasm-opt is to be given, if there are any of those. */
  forwarded: string[];
  /** The arguments that are left for our own parser. */
  rest: string[];
}

export type OwnFlags = Readonly<Record<string, { help: string; short?: string; value?: unknown }>>;

const OWN_SPELLINGS = new Map([
  ['-tnh', '--traps-never-happen'],
  ['-ffm', '--fast-math'],
  ['-ism', '--input-source-map'],
  ['-osm', '--output-source-map'],
  ['-osu', '--output-source-map-url'],
  ['--print-function-map', '--symbolmap'],
]);
/** wasm-opt has these too. It needs to hear only of the first two, since we read and write the files. */
const ASSUMPTIONS = ['traps-never-happen', 'fast-math'];
const SHARED = /^(output.*|input-source-map|symbolmap|strip|quiet|version|help)$/;
/** Features are found in the module itself, so these have no effect on our own stages. */
const FEATURE_FLAG = /^(--enable-[\w-]+|--all-features|-all|--detect-features)$/;
const STRIPPED_SECTIONS = new Map([
  ['--strip-debug', ['name']],
  ['--strip-dwarf', []],
  ['--strip-producers', ['producers']],
  ['--strip-target-features', ['target_features']],
]);
/** The flags of wasm-opt whose value may be the next argument. That of a pass always follows an `=`. */
const TAKES_A_VALUE =
  /^(-(pa|ol|s|aimfs|fimfs|ocimfs|imcbs|pii|sp|efc|if|esw)|--(pass-arg|skip-pass|\w+-level|[\w-]*inline-max-[\w-]+|partial-inlining-ifs|extra-fuzz-command|initial-fuzz|fuzz-exec-second|fuzz-import|emit-\w+-wrapper))$/;

function splitValue(arg: string): [flag: string, value: string | undefined] {
  const at = arg.indexOf('=');
  return at === -1 ? [arg, undefined] : [arg.slice(0, at), arg.slice(at + 1)];
}

function noteForeign({ options }: WasmOptLine, flag: string, value: string | undefined): void {
  const [key, argument] = flag === '--pass-arg' || flag === '-pa' ? `--${value}`.split(/@(.*)/s) : [flag, value];
  if ((key === '--no-inline' || key === '--no-full-inline') && argument) options.noInline.push(argument);
  if (flag === '--zero-filled-memory' || flag === '-uim') options.zeroFilledMemory = true;
  if (flag === '--low-memory-unused' || flag === '-lmu') options.lowMemoryUnused = true;
}

/** With `standsIn`, a flag that means one thing to each means what it does to wasm-opt. */
export function sortFlags(args: readonly string[], own: OwnFlags, standsIn: boolean): WasmOptLine {
  const options: WasmOptLine['options'] = { stripSections: [], noInline: [] };
  const line: WasmOptLine = {
    options,
    keepsNames: false,
    stripsDwarf: false,
    asksToOptimize: false,
    foreign: [],
    forwarded: [],
    rest: [],
  };
  const { forwarded, rest } = line;
  const queue = [...args];
  for (let arg = queue.shift(); arg !== undefined; arg = queue.shift()) {
    const [given, value] = splitValue(arg);
    const flag = OWN_SPELLINGS.get(given) ?? given;
    const name = Object.keys(own).find((each) => flag === `--${each}` || flag === `-${own[each].short}`);
    const level = LEVELS.find((each) => arg === `-${each}`);
    const stripped = STRIPPED_SECTIONS.get(standsIn && arg === '--strip' ? '--strip-debug' : arg);
    if (arg === '--') {
      rest.push(arg, ...queue.splice(0));
    } else if (!/^-./.test(arg) || /^-j\d+$/.test(arg)) {
      rest.push(arg);
    } else if (level || arg === '-O0') {
      Object.assign(options, { level, without: level ? [] : ['module'] });
      line.asksToOptimize ||= level !== undefined;
      forwarded.push(arg);
    } else if (arg === '-g' || arg === '--debuginfo') {
      line.keepsNames = true;
    } else if (stripped) {
      options.stripSections.push(...stripped);
      line.stripsDwarf ||= stripped.length === 0 || stripped.includes('name');
    } else if (FEATURE_FLAG.test(arg)) {
      forwarded.push(arg);
    } else if (name === 'symbolmap' && value === undefined && (standsIn || given !== flag)) {
      rest.push('--symbolmap=-');
    } else if (name && !(standsIn && name === 'skip-pass')) {
      rest.push(value === undefined ? flag : `--${name}=${value}`);
      if (own[name].value && value === undefined) rest.push(...queue.splice(0, 1));
      if (ASSUMPTIONS.includes(name)) forwarded.push(arg);
      else line.asksToOptimize ||= !SHARED.test(name);
    } else {
      const next = value === undefined && TAKES_A_VALUE.test(flag) ? queue.splice(0, 1) : [];
      noteForeign(line, flag, value ?? next[0]);
      line.foreign.push(flag);
      forwarded.push(arg, ...next);
    }
  }
  return line;
}
