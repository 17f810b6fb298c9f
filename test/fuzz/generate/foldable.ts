/** The rules' own patterns, written out with random operands. Few of them would ever turn up by chance. */
import { instancesOf } from '#src/combine/language/rule.js';
import { constantOf, Meta, subterms, type Term } from '#src/combine/language/terms.js';
import { RULES } from '#src/combine/rules/index.js';
import { type Bits, constInstr } from '#src/wasm/instr.js';
import { type ValType, VOID } from '#src/wasm/types.js';
import { named, type Tree, tree, value } from '../tree.js';
import { applied, blindShape } from './arithmetic.js';
import { expression } from './expressions.js';
import { addressIn, anyMemory, withMemarg } from './memory.js';
import type { Scope } from './scope.js';

const INSTANCES = RULES.flatMap((rule) => rule.texts.flatMap((text) => instancesOf(rule, text)));

/** Rules that need an option are among them, since without it they must not fire. `VOID` asks for a store. */
export function foldable(scope: Scope, type: ValType, depth: number): Tree | undefined {
  const usable = (term: Term): boolean => term.kind !== 'op' || scope.has(term.op.feature);
  const drawn = Array.from({ length: 40 }, () => scope.random.pick(INSTANCES));
  const instance = drawn.find(({ pattern }) => pattern.type === type && subterms(pattern).every(usable));
  if (!instance) return undefined;
  const constants: Bits[] = instance.variables.map((variable) => scope.world.constants.of(variable.type));
  for (const { variable, value } of instance.derived)
    constants[variable.slot] = constantOf(value, constants) ?? constants[variable.slot];
  const bound: Tree[] = [];

  const write = (term: Term, blind?: string): Tree => {
    if (term.kind === 'literal') return value(term.type, constInstr(term.type, term.bits));
    if (term.kind === 'constant') return value(term.type, constInstr(term.type, constants[term.slot]));
    if (term.kind !== 'op') {
      bound[term.slot] ??= expression(scope, term.type, scope.random.percent(60) ? 0 : depth - 1);
      return bound[term.slot];
    }
    const { op, args } = term;
    if (op === Meta.test) return value(term.type, write(args[0]), named('i32.eqz'));
    if (op.width === 0)
      return applied(
        scope,
        op,
        term.type,
        args.map((arg) => write(arg, blindShape(op, blind))),
        blind,
      );
    const rest = args.slice(1).map((arg) => write(arg));
    const memory = anyMemory(scope);
    return tree(
      term.type === VOID ? [] : [term.type],
      addressIn(scope, memory),
      ...rest,
      withMemarg(scope, op, memory),
    );
  };
  return write(instance.pattern);
}
