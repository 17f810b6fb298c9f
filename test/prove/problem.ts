/** What it means for a rule to be right, as a question for the solver. */
import type { Instance } from '#src/combine/language/rule.js';
import { subterms, type Term } from '#src/combine/language/terms.js';
import { Meaning } from './meaning.js';
import { problemOverReals } from './reals.js';
import { all, any, not, number, Script } from './script.js';
import { type Split, splitsOf } from './splits.js';

export interface Problem {
  /** Satisfiable if the rule can ever apply. */
  premises: string;
  /** Satisfiable if it can apply and be wrong. */
  refutation: string;
  /** The part of `refutation` in which only one side traps. */
  trapsDiffer?: string;
  byValue?: Split;
  byChoice?: Split;
}

function isLanewise(terms: readonly Term[], { shape }: Instance): boolean {
  return terms.every((term) => {
    if (term.kind !== 'op' || term.op.name.startsWith('v128.') || !term.op.shape)
      return !('op' in term && term.op.width);
    const { shape: own, verb } = term.op;
    return own?.lanes === 1 || (own?.bits === shape.bits && !/lane|splat|shuffle|x\d/.test(verb));
  });
}

/**
 * Under its conditions, the replacement must trap exactly when the pattern does. Otherwise it must give a result that
 * the pattern could give, in the bits that are `USED`.
 */
export function problemOf(instance: Instance, script = new Script()): Problem {
  const { rule, shape, pattern, derived, conditions, replacement, used } = instance;
  if (rule.requires === 'fast-math') return problemOverReals(instance);
  const terms = [...conditions, pattern, replacement].flatMap(subterms);
  const meaning = new Meaning(script, shape, shape.lanes > 1 && isLanewise(terms, instance) ? shape.bits : 128);
  const premises = [
    ...derived.map(({ variable, value }) => `(= ${meaning.of(variable).bits} ${meaning.of(value).bits})`),
    ...conditions.map((condition) => meaning.holds(condition)),
  ];
  for (const term of subterms(replacement)) if (term.kind === 'op' && term.isConstant) meaning.of(term);
  premises.push(not(any(meaning.traps)));

  const run = (term: Term) => {
    meaning.traps = [];
    meaning.valid = [];
    const zero = number(0, meaning.widthOf(term.type));
    const { bits, loose = zero } = meaning.of(term);
    return { bits, loose, zero, traps: any(meaning.traps), valid: all(meaning.valid) };
  };
  const before = run(pattern);
  const after = run(replacement);
  premises.push(before.valid);
  if (rule.requires === 'traps-never-happen') premises.push(not(before.traps));
  const read = used ? meaning.of(used).bits : `(bvnot ${before.loose})`;
  const isExact = before.loose === before.zero && after.loose === after.zero && !used;
  const differs = isExact
    ? `(distinct ${before.bits} ${after.bits})`
    : `(distinct (bvand (bvor (bvxor ${before.bits} ${after.bits}) ${after.loose}) ${read}) ${before.zero})`;
  const trapsDiffer = `(xor ${before.traps} ${after.traps})`;
  const wrong = any([not(after.valid), trapsDiffer, all([not(before.traps), differs])]);
  const splits = splitsOf(terms, meaning);
  return {
    premises: script.asserting(premises),
    refutation: script.asserting([...premises, wrong]),
    trapsDiffer: script.asserting([...premises, trapsDiffer]),
    ...splits,
  };
}
