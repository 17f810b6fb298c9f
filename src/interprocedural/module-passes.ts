/** The passes across functions, in order. */

import { isForSpeed, type Settings } from '../options.js';
import type { Driver, Inspector, Pass } from '../support/driver.js';
import { printModule } from '../wasm/print-module.js';
import { validateModule } from '../wasm/validate/validate-module.js';
import { cutPassiveZeros } from './cut-passive-zeros.js';
import { makeCallsDirect } from './direct-calls.js';
import type { Editor } from './editor.js';
import { endAfterCalls, fallOutAfterCalls } from './end-after-calls.js';
import { inlineCalls } from './inline.js';
import { joinTableSegments } from './join-table-segments.js';
import { mergeDuplicates } from './merge-duplicates.js';
import { mergeSimilar } from './merge-similar.js';
import { nestGlobals } from './nest-globals.js';
import { poolConstants } from './pool-constants.js';
import { propagateArguments } from './propagate-arguments.js';
import { propagateGlobals } from './propagate-globals.js';
import { refineSignatures } from './refine-types.js';
import { removeGlobalWrites } from './remove-global-writes.js';
import { removeIdleStart } from './remove-idle-start.js';
import { removeParameters } from './remove-parameters.js';
import { removePromisedCalls } from './remove-promised-calls.js';
import { removePureCalls } from './remove-pure-calls.js';
import { removeRepeatedCalls } from './remove-repeated-calls.js';
import { removeResults } from './remove-results.js';
import { removeSegmentDrops } from './remove-segment-drops.js';
import { removeUnobservedGlobals } from './remove-unobserved-globals.js';
import { removeUnreachable } from './remove-unreachable.js';
import { specialize } from './specialize.js';

export const REMOVE_UNREACHABLE: Pass<Editor> = { name: 'remove-unreachable', run: removeUnreachable };
export const MERGE_SIMILAR: Pass<Editor> = { name: 'merge-similar', run: mergeSimilar };

/** These leave nothing for the function passes to tidy, so they can come last. */
const CLEAN_UP: readonly Pass<Editor>[] = [
  { name: 'remove-idle-start', run: removeIdleStart },
  REMOVE_UNREACHABLE,
  { name: 'merge-duplicates', run: mergeDuplicates },
  { name: 'nest-globals', run: nestGlobals },
];

/** These would hide from the function passes what they need to know. */
const FOR_RAW_SIZE: readonly Pass<Editor>[] = [
  { name: 'fall-out-after-calls', run: fallOutAfterCalls },
  { name: 'pool-constants', run: poolConstants },
];

const SIMPLIFY: readonly Pass<Editor>[] = [
  { name: 'remove-global-writes', run: removeGlobalWrites },
  { name: 'remove-unobserved-globals', run: removeUnobservedGlobals },
  { name: 'propagate-globals', run: propagateGlobals },
  { name: 'make-calls-direct', run: makeCallsDirect },
  { name: 'remove-promised-calls', run: removePromisedCalls },
  { name: 'remove-pure-calls', run: removePureCalls },
  { name: 'remove-repeated-calls', run: removeRepeatedCalls },
  { name: 'remove-segment-drops', run: removeSegmentDrops },
  { name: 'end-after-calls', run: endAfterCalls },
  ...CLEAN_UP,
];

const CUT_DATA: readonly Pass<Editor>[] = [{ name: 'cut-passive-zeros', run: cutPassiveZeros }];

const SPECIALIZE: readonly Pass<Editor>[] = [{ name: 'specialize', run: specialize }];

const INLINE: readonly Pass<Editor>[] = [{ name: 'inline', run: inlineCalls }, REMOVE_UNREACHABLE];

const CHANGE_SIGNATURES: readonly Pass<Editor>[] = [
  { name: 'propagate-arguments', run: propagateArguments },
  { name: 'remove-parameters', run: removeParameters },
  { name: 'remove-results', run: removeResults },
  { name: 'refine-signatures', run: refineSignatures },
];

/** The passes of one round. */
export function passesFor({ level, goal }: Pick<Settings, 'level' | 'goal'>): Pass<Editor>[] {
  if (level === 'O1') return [REMOVE_UNREACHABLE, ...SIMPLIFY];
  const forGoal = isForSpeed(level) ? SPECIALIZE : goal === 'raw' ? CUT_DATA : [];
  return [REMOVE_UNREACHABLE, ...forGoal, ...SIMPLIFY, ...INLINE, ...CHANGE_SIGNATURES];
}

/** The passes after the last round. */
export function lastPassesFor({ level, goal, outline }: Pick<Settings, 'level' | 'goal' | 'outline'>): Pass<Editor>[] {
  // `--outline` merges similar functions in its own stage.
  const merging = level === 'O1' || outline ? [] : [MERGE_SIMILAR, REMOVE_UNREACHABLE];
  const forRawSize = goal === 'raw' && !isForSpeed(level) ? [...merging, ...FOR_RAW_SIZE] : [];
  return [...CLEAN_UP, { name: 'join-table-segments', run: joinTableSegments }, ...forRawSize];
}

const INSPECTOR: Inspector<Editor> = {
  print: (editor) => printModule(editor.compacted()),
  verify: (editor) => validateModule(editor.compacted()),
};

/** Says whether any of the passes changed something. */
export type RunPasses = (passes: readonly Pass<Editor>[], editor: Editor) => boolean;

export function runModulePasses(passes: readonly Pass<Editor>[], editor: Editor, driver: Driver): boolean {
  return driver.run(passes, editor, INSPECTOR);
}

export const MODULE_PASS_NAMES = [
  ...CUT_DATA,
  ...passesFor({ level: 'O3', goal: 'raw' }),
  ...lastPassesFor({ level: 'Oz', goal: 'raw', outline: false }),
].map(({ name }) => name);
