/** Finds the few rules that could match an instruction, from its op and those of its operands. */
import type { Op } from '../wasm/ops.js';
import type { CombineContext } from './combine.js';
import type { Node } from './draft.js';
import { type Instance, instancesOf } from './language/rule.js';
import { combinations, rootSpellings, spellings } from './language/spellings.js';
import type { Application } from './language/terms.js';
import { RULES } from './rules/index.js';

export interface Spelling {
  readonly instance: Instance;
  readonly pattern: Application;
}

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
    if (!(root.operandOps[at]?.includes(op) ?? (isConstant || pattern.args[at].kind === 'value'))) return [];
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

const indexes = new Map<string, RuleIndex>();

export function rulesFor({ features, fastMath, trapsNeverHappen }: CombineContext): RuleIndex {
  const key = [fastMath, trapsNeverHappen, ...features].join();
  if (!indexes.has(key)) {
    const allowed = RULES.filter(
      ({ requires }) => !requires || (requires === 'fast-math' ? fastMath : trapsNeverHappen),
    );
    const instances = allowed.flatMap((rule) => {
      const shapes = rule.shapes.filter(({ lanes }) => lanes === 1 || features.has('simd'));
      return shapes.length === 0 ? [] : rule.texts.flatMap((text) => instancesOf(rule, text, shapes));
    });
    indexes.set(
      key,
      new RuleIndex(instances.filter((each) => each.features.every((feature) => features.has(feature)))),
    );
  }
  return indexes.get(key) as RuleIndex;
}
