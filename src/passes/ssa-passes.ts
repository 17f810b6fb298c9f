/** The passes over one function's SSA, in order. */
import { combine } from '../combine/combine.js';
import { foldReferences } from '../combine/references/fold-references.js';
import type { Budget } from '../ir/budget.js';
import type { Func } from '../ir/ir.js';
import { printFunc } from '../ir/print.js';
import { assertValid } from '../ir/verify.js';
import { isForSpeed, type Part, type Settings, uses } from '../options.js';
import type { Driver, Inspector, Pass } from '../support/driver.js';
import type { Allowance } from '../wasm/host-limits.js';
import { F32, F64, type Feature, I64, type ValType } from '../wasm/types.js';
import { removeDeadCode } from './dead-code.js';
import { foldOffsets } from './fold-offsets.js';
import { foldStores } from './fold-stores.js';
import { formSwitches } from './form-switches.js';
import { forwardFields } from './forward-fields.js';
import { forwardLoads } from './forward-loads.js';
import { ifToSelect } from './if-to-select.js';
import { mergeArms } from './merge-arms.js';
import { mergeBranches } from './merge-branches.js';
import { mergeTails } from './merge-tails.js';
import { numberValues } from './number-values.js';
import { orderLoads } from './order-loads.js';
import { pruneHandlers } from './prune-handlers.js';
import { removeTrappingPaths } from './remove-trapping-paths.js';
import { replaceAllocations } from './replace-allocations.js';
import { resolveObjects } from './resolve-objects.js';
import { reuseTested } from './reuse-tested.js';
import { simplifyFlow } from './simplify-flow.js';
import { threadBranches } from './thread-branches.js';

const MAX_ROUNDS = { fast: 1, normal: 3, max: 6 };

/** A function under optimization. */
export interface SsaUnit extends Pick<Settings, 'goal' | 'fastMath' | 'trapsNeverHappen' | 'lowMemoryUnused'> {
  func: Func;
  budget: Budget;
  forSpeed: boolean;
  features: ReadonlySet<Feature>;
  barredTypes: ValType[];
  /** Counts each rule that fires, by name. */
  fired: Record<string, number>;
}

function tidy({ func, trapsNeverHappen }: SsaUnit): true {
  simplifyFlow(func);
  removeDeadCode(func, trapsNeverHappen);
  return true;
}

interface SsaPass extends Pass<SsaUnit> {
  part: Part;
}

/** A pass may leave dead code and empty blocks behind, so each change is tidied. */
function pass(part: Part, name: string, run: (unit: SsaUnit) => boolean): SsaPass {
  return { part, name, run: (unit) => run(unit) && tidy(unit) };
}

const PASSES = [
  pass('passes', 'prune-handlers', ({ func }) => pruneHandlers(func)),
  pass(
    'passes',
    'remove-trapping-paths',
    ({ func, trapsNeverHappen }) => trapsNeverHappen && removeTrappingPaths(func),
  ),
  pass('passes', 'thread-branches', ({ func, budget }) => threadBranches(func, budget)),
  pass('passes', 'resolve-objects', ({ func }) => resolveObjects(func)),
  pass('folds', 'fold-references', ({ func, fired }) => foldReferences(func, fired)),
  pass('passes', 'replace-allocations', ({ func, budget }) => replaceAllocations(func, budget)),
  pass('passes', 'forward-fields', ({ func }) => forwardFields(func)),
  pass('passes', 'fold-stores', ({ func, goal }) => foldStores(func, goal)),
  pass('passes', 'number-values', ({ func, goal }) => numberValues(func, goal)),
  pass('passes', 'fold-offsets', ({ func, lowMemoryUnused }) => foldOffsets(func, lowMemoryUnused)),
  pass('passes', 'forward-loads', ({ func, goal }) => forwardLoads(func, goal)),
  pass('folds', 'merge-branches', ({ func }) => mergeBranches(func)),
  pass('folds', 'combine', (unit) => combine(unit.func, unit)),
  pass('passes', 'form-switches', ({ func }) => formSwitches(func)),
  pass('folds', 'merge-arms', ({ func, forSpeed }) => mergeArms(func, forSpeed)),
  pass('folds', 'if-to-select', ({ func }) => ifToSelect(func)),
];

/** These hide constants from the folds, so they come last, one after another. */
const LAST_PASSES = [
  pass('passes', 'reuse-tested', ({ func }) => reuseTested(func)),
  pass('passes', 'merge-identical-tails', ({ func, goal }) => mergeTails(func, 'identical', goal)),
  pass('passes', 'merge-similar-tails', ({ func, goal }) => mergeTails(func, 'similar', goal)),
  pass('passes', 'order-loads', ({ func, goal }) => goal !== 'raw' && orderLoads(func)),
];

const TIDY: Pass<SsaUnit> = { name: 'tidy', run: tidy };
const INSPECTOR: Inspector<SsaUnit> = { print: ({ func }) => printFunc(func), verify: ({ func }) => assertValid(func) };

/** Gives how often each rule fired. `onChange` sees the function after each pass that changed it. */
export function optimizeSsa(
  func: Func,
  budget: Budget,
  target: { settings: Settings; allowance: Allowance },
  driver: Driver,
  onChange?: (func: Func) => void,
): Record<string, number> {
  const { settings, allowance } = target;
  const { goal, fastMath, trapsNeverHappen, lowMemoryUnused, effort } = settings;
  const barredTypes = [...(allowance.floats === 0 ? [F32, F64] : []), ...(allowance.longs === 0 ? [I64] : [])];
  const unit = {
    func,
    budget,
    features: func.features,
    fired: {},
    goal,
    fastMath,
    trapsNeverHappen,
    lowMemoryUnused,
    barredTypes,
    forSpeed: isForSpeed(settings.level),
  };
  const inspector = { ...INSPECTOR, onChange: () => onChange?.(func) };
  driver.run([TIDY], unit, inspector);
  for (const passes of [PASSES, ...LAST_PASSES.map((each) => [each])]) {
    const inUse = passes.filter(({ part }) => uses(settings, part));
    driver.repeat(inUse, unit, inspector, MAX_ROUNDS[effort]);
  }
  return unit.fired;
}

export const SSA_PASS_NAMES = [TIDY, ...PASSES, ...LAST_PASSES].map(({ name }) => name);
