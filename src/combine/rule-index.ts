/** Finds the few rules that could match an instruction, from its op and those of its operands. */
import { OP_IDS, type Op } from '../wasm/ops.js';
import { type Feature, V128 } from '../wasm/types.js';
import type { CombineContext } from './context.js';
import { type Instance, instancesOf, type Rule } from './language/rule.js';
import { combinations, rootSpellings, spellings } from './language/spellings.js';
import { type Application, subterms } from './language/terms.js';
import type { Spelling } from './match.js';
import { RULES } from './rules/index.js';
import { rawSize } from './rules/raw-size.js';
import type { Node } from './tentative.js';

const NO_SPELLINGS: readonly Spelling[] = [];

const rootOpsOf = (term: Application): Op[] => rootSpellings(term).map(({ op }) => op);

/** A pattern whose root is fixed and whose operands may still be spelt in several ways. */
class Root {
  /** For each operand, the ops that it may have. Undefined if it is a variable or a constant. */
  private readonly operandOps: (Op[] | undefined)[];
  /** By the ops of those operands that are no variables or constants. */
  private readonly known = new Map<number, Spelling[]>();

  constructor(private readonly root: Spelling) {
    this.operandOps = root.pattern.args.map((arg) => (arg.kind === 'op' ? rootOpsOf(arg) : undefined));
  }

  /** Undefined if no spelling fits operands with these ops. */
  spellingsOver(operands: readonly Node[]): Spelling[] | undefined {
    const { instance, pattern } = this.root;
    let key = 0;
    for (let at = 0; at < operands.length; at++) {
      const { op, isConstant } = operands[at];
      const ops = this.operandOps[at];
      if (ops) {
        if (!ops.includes(op)) return undefined;
        key = key * OP_IDS + op.id;
      } else if (pattern.args[at].kind !== 'value' && !isConstant && op.signature?.results[0] !== V128)
        return undefined;
    }
    let found = this.known.get(key);
    if (!found) {
      const choices = pattern.args.map((arg, at) => spellings(arg, operands[at].op));
      found = combinations(pattern, choices).map((each) => ({ instance, pattern: each }));
      this.known.set(key, found);
    }
    return found;
  }
}

/** The rules for one op. */
class Table {
  readonly patterns: Spelling[] = [];
  private roots: Root[] | undefined;
  private readonly byOperands = new Map<number, Spelling[]>();

  candidates(operands: readonly Node[]): Spelling[] {
    let key = 0;
    for (let at = 0; at < operands.length; at++) key = key * OP_IDS + operands[at].op.id;
    return this.byOperands.get(key) ?? this.find(key, operands);
  }

  private find(key: number, operands: readonly Node[]): Spelling[] {
    this.roots ??= this.patterns.map((each) => new Root(each));
    const found: Spelling[] = [];
    for (let at = 0; at < this.roots.length; at++) {
      const some = this.roots[at].spellingsOver(operands);
      if (some) found.push(...some);
    }
    this.byOperands.set(key, found);
    return found;
  }
}

/** The rules that one run may use. Their spellings are worked out as each mix of ops is first met. */
export class RuleIndex {
  private readonly tables: (Table | undefined)[] = new Array(OP_IDS);

  constructor(instances: readonly Instance[]) {
    for (const instance of instances) {
      for (const pattern of rootSpellings(instance.pattern)) {
        this.tables[pattern.op.id] ??= new Table();
        this.tables[pattern.op.id]?.patterns.push({ instance, pattern });
      }
    }
  }

  candidates({ op, args }: Node): readonly Spelling[] {
    return this.tables[op.id]?.candidates(args) ?? NO_SPELLINGS;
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
