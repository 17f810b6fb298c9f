/** Finds the few rules that could match an instruction, from its op and those of its operands. */
import type { Op } from '../wasm/ops.js';
import { type Feature, V128 } from '../wasm/types.js';
import type { CombineContext } from './context.js';
import type { Node } from './draft.js';
import { type Instance, instancesOf, type Rule } from './language/rule.js';
import { combinations, rootSpellings, spellings } from './language/spellings.js';
import { subterms } from './language/terms.js';
import type { Spelling } from './match.js';
import { RULES } from './rules/index.js';
import { rawSize } from './rules/raw-size.js';

/** A pattern whose root is fixed and whose operands may still be spelt in several ways. */
interface Root extends Spelling {
  /** For each operand, the ops that it may have. Undefined if it is a variable or a constant. */
  operandOps?: (Op[] | undefined)[];
}

interface Table {
  readonly roots: Root[];
  readonly byOperands: Map<number, Spelling[]>;
}

function spellingsOver(root: Root, operands: readonly Node[]): Spelling[] {
  const { instance, pattern } = root;
  root.operandOps ??= pattern.args.map((arg) =>
    arg.kind === 'op' ? rootSpellings(arg).map(({ op }) => op) : undefined,
  );
  for (const [at, { op, isConstant }] of operands.entries()) {
    const mayBeConstant = isConstant || op.signature?.results[0] === V128;
    if (!(root.operandOps[at]?.includes(op) ?? (mayBeConstant || pattern.args[at].kind === 'value'))) return [];
  }
  const choices = pattern.args.map((arg, at) =>
    spellings(arg).filter((each) => each.kind !== 'op' || each.op === operands[at].op),
  );
  return combinations(pattern, choices).map((each) => ({ instance, pattern: each }));
}

/** The rules that one run may use. Their spellings are worked out as each mix of ops is first met. */
export class RuleIndex {
  private readonly tables: (Table | undefined)[] = [];

  constructor(instances: readonly Instance[]) {
    for (const instance of instances) {
      for (const pattern of rootSpellings(instance.pattern)) {
        this.tables[pattern.op.id] ??= { roots: [], byOperands: new Map() };
        this.tables[pattern.op.id]?.roots.push({ instance, pattern });
      }
    }
  }

  candidates({ op, args }: Node): readonly Spelling[] {
    const table = this.tables[op.id];
    if (!table) return [];
    let key = 0;
    for (const arg of args) key = key * 1024 + arg.op.id;
    let found = table.byOperands.get(key);
    if (!found) {
      found = table.roots.flatMap((root) => spellingsOver(root, args));
      table.byOperands.set(key, found);
    }
    return found;
  }
}

/** The proposals whose instructions a rule may bring in. */
const USABLE: readonly Feature[] = ['sign-ext', 'nontrapping-float-to-int', 'simd'];
/** A comparison with a constant is one machine instruction, and a shift with its test is up to three. */
const SLOWER_RULES = [
  'a large bound is a shift',
  'tested high bits are a shift',
  'a test of high bits shifts them down',
];
const indexes = new Map<string, RuleIndex>();
const scalarInstances = new Map<Rule, Instance[]>();
const laneInstances = new Map<Rule, Instance[]>();

/** Most modules have no vectors, and never pay for typing the rules at lane shapes. */
function instancesAt(rule: Rule, isLanes: boolean): Instance[] {
  const known = isLanes ? laneInstances : scalarInstances;
  const shapes = rule.shapes.filter(({ lanes }) => lanes > 1 === isLanes);
  if (!known.has(rule))
    known.set(rule, shapes.length === 0 ? [] : rule.texts.flatMap((text) => instancesOf(rule, text, shapes)));
  return known.get(rule) as Instance[];
}

export function rulesFor({
  features,
  goal,
  fastMath,
  trapsNeverHappen,
  forSpeed,
  barredTypes = [],
}: CombineContext): RuleIndex {
  const usable = USABLE.filter((feature) => features.has(feature));
  const key = [goal === 'raw', forSpeed, fastMath, trapsNeverHappen, ...usable, ...barredTypes].join();
  if (!indexes.has(key)) {
    const flags = { 'fast-math': fastMath, 'traps-never-happen': trapsNeverHappen };
    const instances = RULES.filter((rule) =>
      rule.requires ? flags[rule.requires] : goal === 'raw' || !rawSize.includes(rule),
    )
      .filter(({ name }) => !forSpeed || !SLOWER_RULES.includes(name))
      .flatMap((rule) => [...instancesAt(rule, false), ...(features.has('simd') ? instancesAt(rule, true) : [])])
      .filter((instance) => instance.features.every((feature) => usable.includes(feature)))
      .filter(({ replacement }) => !subterms(replacement).some(({ type }) => barredTypes.includes(type)));
    indexes.set(key, new RuleIndex(instances));
  }
  return indexes.get(key) as RuleIndex;
}
