import type { Requirement, Rule } from '../language/rule.js';
import { addsub } from './addsub.js';
import { cast } from './cast.js';
import { compare } from './compare.js';
import { fastMath } from './fast-math.js';
import { float } from './float.js';
import { logic } from './logic.js';
import { memory } from './memory.js';
import { muldivrem } from './muldivrem.js';
import { rawSize } from './raw-size.js';
import { REFERENCE_RULES } from './reference.js';
import { select } from './select.js';
import { shift } from './shift.js';
import { vector } from './vector.js';

export const GROUPS: Readonly<Record<string, readonly Rule[]>> = {
  cast,
  addsub,
  muldivrem,
  logic,
  shift,
  compare,
  select,
  float,
  vector,
  memory,
  'raw-size': rawSize,
  'fast-math': fastMath,
};

/** Where two rules gain the same, the earlier one is taken. */
export const RULES: readonly Rule[] = Object.values(GROUPS).flat();

export interface RuleSummary {
  name: string;
  group: string;
  /** The identity. A rule with several forms has one on each line. */
  text: string;
  requires?: Requirement;
}

export function listRules(): RuleSummary[] {
  const numeric = Object.entries(GROUPS).flatMap(([group, rules]) =>
    rules.map(({ name, texts, requires }) => ({ name, group, text: texts.join('\n'), ...(requires && { requires }) })),
  );
  const references = Object.entries(REFERENCE_RULES).map(([name, texts]) => ({
    name,
    group: 'reference',
    text: texts.join('\n'),
  }));
  return [...numeric, ...references];
}
