/** Parses a script, and finds the variable that each identifier names. */
import { parse } from 'acorn';
import { analyze, type Scope, type Variable } from 'eslint-scope';
import type * as ES from 'estree';

export type { Scope, Variable };
export type FunctionNode = ES.FunctionDeclaration | ES.FunctionExpression | ES.ArrowFunctionExpression;

export interface Syntax {
  program: ES.Program;
  /** Whether only an ES module can hold this code. */
  hasModuleSyntax: boolean;
  /** The scope of the top level. */
  top: Scope;
  /** The innermost scope that each node opens. */
  scopes: Map<ES.Node, Scope>;
  /** An identifier that is not here names a global. */
  variables: Map<ES.Node, Variable>;
  declaredBy(declaration: ES.Node): Variable[];
}

export const rangeOf = (node: ES.Node): [start: number, end: number] => node.range as [number, number];
export const lengthOf = (node: ES.Node): number => rangeOf(node)[1] - rangeOf(node)[0];

export function isFunction(node: ES.Node | null | undefined): node is FunctionNode {
  return ['FunctionDeclaration', 'FunctionExpression', 'ArrowFunctionExpression'].includes(node?.type ?? '');
}

export function nameOf(node: ES.Node): string | undefined {
  if (node.type === 'Identifier') return node.name;
  if (node.type === 'PrivateIdentifier') return `#${node.name}`;
  return node.type === 'Literal' ? String(node.value) : undefined;
}

/** The name of the property that the node reads, if it is spelled out. */
export function memberName(node: ES.Node): string | undefined {
  if (node.type !== 'MemberExpression') return undefined;
  return node.computed && node.property.type !== 'Literal' ? undefined : nameOf(node.property);
}

function parseAs(text: string, sourceType: 'module' | 'script'): ES.Program {
  const options = { ecmaVersion: 'latest', ranges: true, allowReturnOutsideFunction: true } as const;
  return parse(text, { ...options, sourceType }) as unknown as ES.Program;
}

function parseEither(text: string): { program: ES.Program; hasModuleSyntax: boolean } {
  try {
    return { program: parseAs(text, 'script'), hasModuleSyntax: false };
  } catch {
    return { program: parseAs(text, 'module'), hasModuleSyntax: true };
  }
}

function lookUp(name: string, innermost: Scope): Variable | undefined {
  for (let scope: Scope | null = innermost; scope; scope = scope.upper) {
    const variable = scope.set.get(name);
    if (variable) return variable as Variable;
  }
  return undefined;
}

/** Throws a `SyntaxError` if the text is neither a script nor a module. `isModule` is for code that could be both. */
export function parseScript(text: string, isModule: boolean): Syntax {
  const { program, hasModuleSyntax } = isModule
    ? { program: parseAs(text, 'module'), hasModuleSyntax: true }
    : parseEither(text);
  // A script gets a function's scope around it, so that its top level resolves as any other scope does.
  const sourceType = hasModuleSyntax ? 'module' : 'commonjs';
  const manager = analyze(program, { ecmaVersion: 2026, sourceType, ignoreEval: true, fallback: 'iteration' });
  const scopes = new Map(manager.scopes.map((scope) => [scope.block, scope]));
  const variables = new Map<ES.Node, Variable>();
  for (const scope of manager.scopes) {
    for (const variable of scope.variables) for (const each of variable.identifiers) variables.set(each, variable);
  }
  for (const { references } of manager.scopes) {
    for (const { identifier, resolved, from } of references) {
      // Under `with`, the library resolves nothing.
      const variable = resolved ?? lookUp(identifier.name, from);
      if (variable) variables.set(identifier, variable);
    }
  }
  const top = scopes.get(program) as Scope;
  const declaredBy = (node: ES.Node): Variable[] =>
    manager.getDeclaredVariables(node).filter(({ scope }) => scope === top);
  return { program, hasModuleSyntax, top, scopes, variables, declaredBy };
}
