/**
 * Sorts a command line into what is ours and what is wasm-opt's. Its flags, such as `-Oz` and `-tnh`, fit no usual
 * parser, so this comes first. If any is not ours, the line goes to the real wasm-opt, in order, before we run.
 */

import { type InternalOptions, LEVELS, type Level } from '../../options.js';
import type { Flag } from '../arguments.js';
import { bindingsOf, type ForeignFlag, levelInNumbers } from './bindings.js';
import { WASM_OPT_OPTIONS } from './option-table.js';

export interface WasmOptLine {
  /** The last `-O`. */
  level?: Level | 'O0';
  /** Whether it has `-g`. */
  keepsDebugInfo: boolean;
  /** The custom sections that `--strip-*` flags name. */
  stripSections: string[];
  /** Whether it has an `-O` other than `-O0`, or another flag that optimizes. */
  asksToOptimize: boolean;
  /** Whether it has a flag that wasm-opt would refuse. */
  needsWasmfold: boolean;
  foreign: ForeignFlag[];
  /** All that wasm-opt is to be given, if there are any of those. */
  forwarded: string[];
  /** The arguments that are left for our own parser. */
  rest: string[];
}

type OwnFlags = Readonly<Record<string, Partial<Flag>>>;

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
/** This one stands for all the sections of DWARF. */
export const DWARF = '.debug_info';
const STRIPPED_SECTIONS = new Map([
  ['--strip-debug', ['name', DWARF]],
  ['--strip-dwarf', [DWARF]],
  ['--strip-producers', ['producers']],
  ['--strip-target-features', ['target_features']],
]);

function splitValue(arg: string): [flag: string, value: string | undefined] {
  const at = arg.indexOf('=');
  return at === -1 ? [arg, undefined] : [arg.slice(0, at), arg.slice(at + 1)];
}

/** With `standsIn`, a flag that means one thing to each means what it does to wasm-opt. */
export function sortFlags(args: readonly string[], own: OwnFlags, standsIn: boolean): WasmOptLine {
  const line: WasmOptLine = {
    keepsDebugInfo: false,
    stripSections: [],
    asksToOptimize: false,
    needsWasmfold: false,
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
    const level = [...LEVELS, 'O0' as const].find((each) => arg === `-${each}`);
    const stripped = STRIPPED_SECTIONS.get(standsIn && arg === '--strip' ? '--strip-debug' : arg);
    if (arg === '--') {
      rest.push(arg, ...queue.splice(0));
    } else if (!/^-./.test(arg)) {
      rest.push(arg);
    } else if (/^-j\d+$/.test(arg)) {
      rest.push(arg);
      line.needsWasmfold = true;
    } else if (level) {
      line.level = level;
      line.asksToOptimize ||= level !== 'O0';
      forwarded.push(arg);
    } else if (arg === '-g' || arg === '--debuginfo') {
      line.keepsDebugInfo = true;
    } else if (stripped) {
      line.stripSections.push(...stripped);
    } else if (FEATURE_FLAG.test(arg)) {
      forwarded.push(arg);
    } else if (name === 'symbolmap' && value === undefined && (standsIn || given !== flag)) {
      rest.push('--symbolmap=-');
    } else if (name && !(standsIn && name === 'skip-pass')) {
      rest.push(value === undefined ? `--${name}` : `--${name}=${value}`);
      if (own[name].value && value === undefined) rest.push(...queue.splice(0, 1));
      if (ASSUMPTIONS.includes(name)) forwarded.push(arg);
      else line.needsWasmfold ||= !SHARED.test(name);
    } else {
      const next = value === undefined && WASM_OPT_OPTIONS.get(flag)?.takesValue ? queue.splice(0, 1) : [];
      line.foreign.push({ flag, value: value ?? next[0] });
      // Emscripten's last line has no `-O`, and rewrites every function.
      line.asksToOptimize ||= flag === '--optimize-stack-ir';
      forwarded.push(arg, ...next);
    }
  }
  return line;
}

/** What wasm-opt's flags ask of our own stages. */
export function optionsOfLine(line: WasmOptLine, standsIn: boolean): InternalOptions {
  const { level, foreign } = line;
  const { without = [], ...bound } = bindingsOf(foreign);
  // wasm-opt drops these unless it is given -g, and a build that calls it counts on that.
  const dropped = standsIn && !line.keepsDebugInfo ? ['name', DWARF] : [];
  return {
    ...bound,
    level: level === 'O0' ? undefined : (level ?? levelInNumbers(foreign)),
    without: level === 'O0' ? ['module', ...without] : without,
    stripSections: [...line.stripSections, ...dropped],
  };
}
