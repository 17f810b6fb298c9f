/** Finds the JavaScript in HTML: inline scripts, event handlers, and how each external script is loaded. */
import { type DefaultTreeAdapterTypes as Html, parse } from 'parse5';
import type { Script } from './script.js';

export interface Page {
  inline: Script[];
  external: { url: string; isModule: boolean }[];
}

/** Scripts of these types are never run, neither by the browser nor by a loader. */
const DATA_TYPE = /json|importmap|speculationrules|template|html|shader|glsl|wgsl/i;

export function readPage({ name, text }: Script): Page {
  const page: Page = { inline: [], external: [] };
  /** Blanks before the code keep its lines and columns those of the page. */
  const add = (
    code: string,
    at: { startLine: number; startCol: number } | null | undefined,
    kind: Script['kind'],
  ): void => {
    const padding = '\n'.repeat((at?.startLine ?? 1) - 1) + ' '.repeat((at?.startCol ?? 1) - 1);
    page.inline.push({ name, text: padding + code, kind, isPublic: false });
  };
  const nodes: Html.Node[] = [parse(text, { sourceCodeLocationInfo: true })];
  for (const node of nodes) {
    for (const child of 'childNodes' in node ? node.childNodes : []) nodes.push(child);
    if (!('attrs' in node)) continue;
    if ('content' in node) nodes.push(node.content);
    const attributes = new Map(node.attrs.map(({ name, value }) => [name, value]));
    for (const [key, value] of attributes) {
      const code = key.startsWith('on') ? value : /^\s*javascript:(.*)/is.exec(value)?.[1];
      if (code) add(code, node.sourceCodeLocation, 'classic');
      if (key === 'srcdoc') page.inline.push(...readPage({ name, text: value }).inline);
    }
    const type = attributes.get('type')?.trim().toLowerCase() ?? '';
    if (node.tagName !== 'script' || DATA_TYPE.test(type)) continue;
    const url = attributes.get('src');
    const [content] = node.childNodes;
    if (url !== undefined) page.external.push({ url, isModule: type === 'module' });
    else if (content && 'value' in content)
      add(content.value, content.sourceCodeLocation, type === 'module' ? 'module' : 'classic');
  }
  return page;
}
