/** Fast-math rules are false of floats. They are proved of real numbers, wherever the pattern is defined. */
import { floatFrom } from '#src/analysis/arithmetic.js';
import { laneOf, type Shape, shapeOfType, unsignedBits } from '#src/analysis/shapes.js';
import type { Instance } from '#src/combine/language/rule.js';
import type { Term } from '#src/combine/language/terms.js';
import { V128 } from '#src/wasm/types.js';
import type { Problem } from './problem.js';
import { Script } from './script.js';

const OPERATORS: Record<string, string> = { add: '+', sub: '-', neg: '-', mul: '*', div: '/' };

export function problemOverReals({ pattern, replacement, shape }: Instance): Problem {
  const script = new Script();
  const defined: string[] = [];

  function real(term: Term, lane: string): string {
    if (term.kind === 'literal') {
      const own: Shape = term.type === V128 ? shape : shapeOfType(term.type);
      const value = floatFrom(own, laneOf(own, unsignedBits(term.type, term.bits), 0));
      return `(- 0.0 ${value < 0 ? '' : '(- '}${Math.abs(value).toFixed(20)}${value < 0 ? '' : ')'})`;
    }
    if (term.kind !== 'op') return script.declare(term.name + (term.type === V128 ? `[${lane}]` : ''), 'Real');
    const { verb } = term.op;
    if (verb === 'extract_lane') return real(term.args[0], (term.immediate as Term & { name: string }).name);
    const operands = term.args.map((arg) => real(arg, lane));
    if (verb === 'div') defined.push(`(distinct ${operands[1]} 0.0)`);
    if (verb in OPERATORS) return `(${OPERATORS[verb]} ${operands.join(' ')})`;
    if (/^(promote|demote)/.test(verb)) return operands[0];
    if (verb !== 'sqrt') throw new Error(`the prover has no real meaning for ${term.op.name}`);
    const root = script.declare(`sqrt ${operands[0].replaceAll('|', '')}`, 'Real');
    defined.push(`(>= ${root} 0.0)`, `(= (* ${root} ${root}) ${operands[0]})`);
    return root;
  }

  const differ = `(distinct ${real(pattern, '0')} ${real(replacement, '0')})`;
  return { premises: script.asserting(defined), refutation: script.asserting([...defined, differ]) };
}
