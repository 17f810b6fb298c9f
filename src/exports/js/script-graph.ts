/** Which script an import or a page's tag names, and which scripts are open to code that is not given. */
import { posix } from 'node:path';
import type * as ES from 'estree';
import type { Script } from './script.js';
import { rangeOf, type Syntax } from './syntax.js';

export const isRelative = (specifier: string): boolean => /^\.{0,2}\//.test(specifier);

/** A bundler may put any base before a file's name, so a URL that is not relative goes by its end. */
export function scriptsNamed<Each extends Script>(
  specifier: string,
  importer: string,
  scripts: readonly Each[],
): Each[] {
  const path = specifier.replace(/[?#].*/s, '');
  const isUrl = /^(?:\/|https?:)/.test(path);
  if (!isUrl) {
    const target = posix.join(posix.dirname(importer), path);
    return scripts.filter(({ name }) => name === target);
  }
  for (let parts = path.split('/').filter(Boolean); parts.length > 0; parts = parts.slice(1)) {
    const found = scripts.filter(({ name }) => `/${name}`.endsWith(`/${parts.join('/')}`));
    if (found.length > 0) return found;
  }
  return [];
}

export function staticImportsOf({ body }: ES.Program): string[] {
  return body.flatMap((node) => ('source' in node && node.source ? [String(node.source.value)] : []));
}

export function hasExports({ body }: ES.Program): boolean {
  return body.some((node) => node.type.startsWith('Export') && !isEmptyExport(node));
}

function isEmptyExport(node: ES.Node): boolean {
  return node.type === 'ExportNamedDeclaration' && !node.declaration && node.specifiers.length === 0;
}

/** Whether some script has exports and cannot be reached from one that only runs, as a page's or a program's does. */
export function isLibrary<Node>(
  nodes: readonly Node[],
  runs: (node: Node) => boolean,
  importsOf: (node: Node) => Node[],
): boolean {
  const reached = new Set(nodes.filter(runs));
  for (const node of reached) for (const each of importsOf(node)) reached.add(each);
  return reached.size < nodes.length;
}

/** Whether the first thing that it does with `require` or `module` is not a test, so that no page could run it. */
export function needsCommonJs({ top, program }: Syntax): boolean {
  const first = top.through.find(({ identifier }) => ['require', 'module'].includes(identifier.name));
  const start = first?.identifier.range?.[0] ?? -1;
  const statement = program.body.find((node) => rangeOf(node)[0] <= start && start < rangeOf(node)[1]);
  if (first?.from !== top || !statement) return false;
  const values =
    statement.type === 'VariableDeclaration' ? statement.declarations.map(({ init }) => init) : [statement];
  return values.some((node) => node && rangeOf(node)[0] === start && node.type !== 'ConditionalExpression');
}
