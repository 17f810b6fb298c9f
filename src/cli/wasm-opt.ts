/** wasm-opt's command line. Its flags, such as `-Oz` and `-tnh`, fit no usual parser, so they are taken out first. */
import { InputError } from '../errors.js';
import { LEVELS, type Settings } from '../options.js';
import { BINARYEN_PASSES } from './binaryen-passes.js';

export interface WasmOptFlags {
  settings: Pick<Settings, 'firstPasses' | 'passArguments' | 'without'> & Partial<Pick<Settings, 'level'>>;
  /** Whether `-g` was given. */
  keepNames: boolean;
  /** The arguments that are left for wasmfold's own parser. */
  rest: string[];
}

const OWN_SPELLINGS = new Map([
  ['-tnh', '--traps-never-happen'],
  ['-ffm', '--fast-math'],
]);

/** Features are found in the module itself, so these need no effect. */
const FEATURE_FLAG = /^(--enable-[\w-]+|--all-features|-all|--detect-features)$/;

function splitAt(text: string, separator: string): [string, string | undefined] {
  const at = text.indexOf(separator);
  return at === -1 ? [text, undefined] : [text.slice(0, at), text.slice(at + 1)];
}

function ownSpelling(arg: string): string {
  const spelling = OWN_SPELLINGS.get(arg) ?? arg.replace(/^-o=/, '--output=');
  // The parser would take wasm-opt's `-osm` for `-o sm`, and `-iit` for three flags.
  if (/^-[^-]./.test(spelling) && !/^-j\d+$/.test(spelling))
    throw new InputError(`unknown option '${arg}'; see --help`);
  return spelling;
}

export function takeWasmOptFlags(args: string[]): WasmOptFlags {
  const flags: WasmOptFlags = {
    settings: { firstPasses: [], passArguments: {}, without: [] },
    keepNames: false,
    rest: [],
  };
  const { settings, rest } = flags;
  const queue = [...args];
  for (let arg = queue.shift(); arg !== undefined; arg = queue.shift()) {
    const [flag, value] = splitAt(arg, '=');
    const level = LEVELS.find((each) => arg === `-${each}`);
    if (arg === '--') {
      rest.push(arg, ...queue.splice(0));
    } else if (level || arg === '-O0') {
      settings.level = level;
      settings.without = level ? [] : ['binaryen'];
    } else if (arg === '-g' || arg === '--debuginfo') {
      flags.keepNames = true;
    } else if (flag === '--pass-arg' || flag === '-pa') {
      const [key, setting = '1'] = splitAt(value ?? queue.shift() ?? '', '@');
      if (!key) throw new InputError(`${flag} needs a value, as in ${flag}=KEY@VALUE`);
      settings.passArguments[key] = setting;
    } else if (flag.startsWith('--') && BINARYEN_PASSES.includes(flag.slice(2))) {
      settings.firstPasses.push(flag.slice(2));
      if (value !== undefined) settings.passArguments[flag.slice(2)] = value;
    } else if (!FEATURE_FLAG.test(arg)) {
      rest.push(ownSpelling(arg));
    }
  }
  return flags;
}
