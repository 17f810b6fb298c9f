/** The rules that Z3 cannot decide at full width. The engine checks them instead, and docs/folds.md gives the reasons. */
import { constantBits, unsignedBits } from '#src/analysis/shapes.js';
import type { Instance } from '#src/combine/language/rule.js';
import type { Term, Variable } from '#src/combine/language/terms.js';
import { instr, plain } from '#src/wasm/instr.js';
import { O } from '#src/wasm/ops.js';
import { Random } from '../fuzz/random.js';
import { Engine } from '../support/engine.js';
import { agree, sample } from '../support/samples.js';
import { codeOf, meets, satisfying, shapeIn } from '../support/witness.js';

export const TESTED_ONLY: readonly string[] = [
  'products of halves are one product',
  'counts of disjoint bits merge',
  'remainders merge with masks and shifts',
  'an op between promote and demote is narrow',
  'an op with a narrow constant is narrow',
  'exact converts add as integers',
];

const CHOICES_OF_CONSTANTS = 30;
const INPUTS_PER_CHOICE = 300;

/** Runs both sides on inputs that meet the conditions. Gives what went wrong, if anything did. */
export function testOnEngine(instance: Instance): string | undefined {
  const { variables, pattern, replacement } = instance;
  const random = new Random(1);
  const choices = Array.from({ length: CHOICES_OF_CONSTANTS }, () => satisfying(instance, random)).filter(Boolean);
  if (choices.length === 0) return 'no input was found that meets its conditions';
  const signature = { params: variables.map(({ type }) => type), results: [pattern.type] };
  const parameter = ({ slot }: Variable) => [instr(O.localGet, slot)];
  const engineFor = (side: Term) =>
    new Engine(
      choices.map((values) => ({
        signature,
        body: { locals: [], code: [...codeOf(side, values, parameter), plain(O.end)] },
      })),
    );
  const [before, after] = [pattern, replacement].map(engineFor);
  for (const [index, choice] of choices.entries()) {
    for (let input = 0; input < INPUTS_PER_CHOICE; input++) {
      const values = variables.map(({ kind, type, slot }) =>
        kind === 'value' && input > 0 ? constantBits(type, sample(random, shapeIn(instance, type))) : choice[slot],
      );
      const args = values.map((bits, slot) => unsignedBits(variables[slot].type, bits));
      if (
        meets(instance, values) &&
        !agree(shapeIn(instance, pattern.type), before.call(index, args), after.call(index, args))
      ) {
        return `wrong for ${variables.map(({ name, slot }) => `${name} = 0x${args[slot].toString(16)}`).join(', ')}`;
      }
    }
  }
  return undefined;
}
