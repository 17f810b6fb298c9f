/** A rule is a named identity. It has an instance for each of its texts at each shape that has its instructions. */
import { SHAPES, type Shape, shapeOfType } from '../../analysis/shapes.js';
import type { Feature } from '../../wasm/types.js';
import { type Arrow, parseRule, type RuleSyntax } from './syntax.js';
import { type Application, apply, subterms, type Term, type Variable } from './terms.js';
import { Typer } from './typing.js';

export type Requirement = 'fast-math' | 'traps-never-happen';

export interface Rule {
  readonly name: string;
  readonly shapes: readonly Shape[];
  readonly texts: readonly string[];
  readonly requires: Requirement | undefined;
}

export interface Instance {
  readonly rule: Rule;
  readonly text: string;
  readonly shape: Shape;
  readonly variables: readonly Variable[];
  readonly pattern: Application;
  /** A constant that the pattern computes, as in `x & ~C`, is bound like any other and must then have this value. */
  readonly derived: readonly { variable: Variable; value: Term }[];
  /** Each must be non-zero. */
  readonly conditions: readonly Term[];
  readonly replacement: Term;
  /** `USED`, the bits of the result that are read. A rule that names it keeps only those. */
  readonly used: Variable | undefined;
  readonly features: readonly Feature[];
  readonly arrow: Arrow;
  /** Each side reads each value exactly once. */
  readonly isLinear: boolean;
}

const named = (names: string): Shape[] => names.split(' ').map((name) => SHAPES[name]);

export const I32_ONLY = named('i32');
export const I64_ONLY = named('i64');
export const INTS = named('i32 i64');
export const FLOATS = named('f32 f64');
export const INT_LANES = named('i8x16 i16x8 i32x4 i64x2');
export const FLOAT_LANES = named('f32x4 f64x2');
export const ALL_INTS = [...INTS, ...INT_LANES];
export const ALL_FLOATS = [...FLOATS, ...FLOAT_LANES];

export type Texts = string | readonly Texts[];

export function rules(at: readonly Shape[], texts: Record<string, Texts>, requires?: Requirement): Rule[] {
  const flatten = (forms: Texts): string[] => (typeof forms === 'string' ? [forms] : forms.flatMap(flatten));
  return Object.entries(texts).map(([name, forms]) => ({ name, shapes: at, texts: flatten(forms), requires }));
}

/** One text for each word of a list. A word with colons, such as `zext:u`, gives several arguments. */
export function each(words: string, text: (...parts: string[]) => Texts): Texts {
  return words.split(' ').map((word) => text(...word.split(':')));
}

/** The instance, or why there is none at this shape. */
function instantiate(rule: Rule, text: string, syntax: RuleSyntax, shape: Shape): Instance | string {
  const typer = new Typer(shape);
  const result = typer.shapeOf(syntax.pattern);
  const written = typer.term(syntax.pattern, result);
  const bound = typer.variables.length;
  const used = text.includes('USED') ? typer.variable('USED', result) : undefined;
  const replacement = typer.term(syntax.replacement, result);
  const conditions = syntax.conditions.map((condition) => typer.term(condition, SHAPES.i32));
  const unbound = typer.variables.slice(bound).find((variable) => variable !== used);
  if (unbound) return `the pattern does not bind ${unbound.name}`;
  if (typer.misfit) return typer.misfit;

  const derived: { variable: Variable; value: Term }[] = [];
  function nameConstants(term: Term): Term {
    if (term.kind !== 'op') return term;
    if (!term.isConstant) {
      const immediate = term.immediate && nameConstants(term.immediate);
      return apply(term.op, term.type, term.args.map(nameConstants), immediate, term.synonyms?.map(nameConstants));
    }
    const known = derived.find(({ value }) => sameTerm(value, term));
    const variable = known?.variable ?? typer.variable(`#${derived.length}`, shapeOfType(term.type));
    if (!known) derived.push({ variable, value: term });
    return variable;
  }
  const pattern = nameConstants(written) as Application;
  const features = subterms(replacement).flatMap((term) =>
    term.kind === 'op' && !term.isConstant && term.op.feature ? [term.op.feature] : [],
  );
  const { variables } = typer;
  const [read, reread] = [pattern, replacement].map((side) => subterms(side).filter(({ kind }) => kind === 'value'));
  const isLinear = read.length === reread.length && new Set(reread).size === read.length;
  return {
    rule,
    text,
    shape,
    variables,
    pattern,
    derived,
    conditions,
    replacement,
    used,
    features,
    arrow: syntax.arrow,
    isLinear,
  };
}

function sameTerm(a: Term, b: Term): boolean {
  if (a.kind === 'literal' && b.kind === 'literal') return a.bits === b.bits;
  if (a.kind !== 'op' || b.kind !== 'op') return a === b;
  return a.op === b.op && a.args.every((arg, position) => sameTerm(arg, b.args[position]));
}

/** The instances of one of a rule's texts. It is a mistake in the rule if all its shapes give none. */
export function instancesOf(rule: Rule, text: string, shapes = rule.shapes): Instance[] {
  const syntax = parseRule(text);
  const attempts = shapes.map((shape) => instantiate(rule, text, syntax, shape));
  const instances = attempts.filter((attempt) => typeof attempt !== 'string');
  if (instances.length === 0 && shapes === rule.shapes) throw new Error(`${attempts[0]} in: ${text}`);
  return instances;
}
