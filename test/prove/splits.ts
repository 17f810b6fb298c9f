/** Splits a hard problem into easy cases that together cover every input. */
import type { Term } from '#src/combine/language/terms.js';
import type { Meaning } from './meaning.js';
import { any, bitVector, not, number } from './script.js';

/** Gives the problems that must all be unsatisfiable for `refutation` to be. */
export type Split = (refutation: string, premises: string) => string[];

function pinned(problem: string, name: string, width: number, value: string): string {
  const declared = `${name} () ${bitVector(width)}`;
  return problem.replace(
    `(declare-fun ${declared})`,
    `(declare-fun rest () ${bitVector(width)})(define-fun ${declared} ${value})`,
  );
}

/** A shift by a known count is only wiring. */
function byCount(name: string, width: number, counts: number): Split {
  const low = Math.log2(counts);
  const values = Array.from(
    { length: counts },
    (_, count) => `(concat ((_ extract ${width - 1} ${low}) rest) ${number(count, low)})`,
  );
  return (refutation) => values.map((value) => pinned(refutation, name, width, value));
}

/** The last case shows that the premises allow no other value. */
function byValues(name: string, width: number, count: number, valueAt: (at: bigint) => bigint): Split {
  const values = Array.from({ length: count }, (_, at) => number(valueAt(BigInt(at)), width));
  return (refutation, premises) => [
    ...values.map((value) => pinned(refutation, name, width, value)),
    `${premises}(assert ${not(any(values.map((value) => `(= ${name} ${value})`)))})`,
  ];
}

function byCondition(name: string): Split {
  const definition = new RegExp(`^\\(define-fun ${name} \\(\\) Bool (.*)\\)$`, 'm');
  return (refutation) =>
    [true, false].map((truth) =>
      refutation.replace(definition, `(assert (= $1 ${truth}))(define-fun ${name} () Bool ${truth})`),
    );
}

/** The splits of the terms, of which the first are likeliest to help. */
export function splitsOf(terms: readonly Term[], meaning: Meaning): { byValue?: Split; byChoice?: Split } {
  const powers: Split[] = [];
  const counts: Split[] = [];
  for (const term of terms) {
    if (term.kind !== 'op') continue;
    const { shape, verb } = term.op;
    const [first, second] = term.args;
    if (term.op.immediate === 'lane' && term.immediate.kind === 'constant') {
      counts.push(byValues(meaning.of(term.immediate).bits, 32, shape.lanes, (lane) => lane));
    } else if (verb === 'eq' && first.kind === 'op' && first.op.verb === 'popcnt') {
      const [power] = first.args;
      const isSuccessor = power.kind === 'op' && power.op.verb === 'add';
      const subject = isSuccessor ? power.args[0] : power;
      if (subject.kind === 'constant')
        powers.push(
          byValues(meaning.of(subject).bits, shape.bits, shape.bits, (at) => (1n << at) - BigInt(isSuccessor)),
        );
    } else if (/^(sh[lr]|rot)/.test(verb) && 'name' in second && !second.name.startsWith('#')) {
      counts.push(byCount(meaning.of(second).bits, meaning.widthOf(second.type), shape.bits));
    }
  }
  const [choice] = meaning.choices;
  return { byValue: powers[0] ?? counts[0], byChoice: choice ? byCondition(choice) : undefined };
}
