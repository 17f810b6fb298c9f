/** Rewrites `new URL('x.wasm', import.meta.url)`, which names a file without passing through `resolveId`. */
import MagicString from 'magic-string';
import { stripLiteral } from 'strip-literal';
import { WASM_FILE } from './core.js';

/** A call with a comment in it does not match, so `@vite-ignore` is obeyed. */
const NEW_URL = /\bnew\s+URL\s*\(\s*((['"`])([^'"`]+)\2\s*,\s*import\.meta\.url)[\s,]*\)/dg;

/** `argumentsFor` gives the constructor's new arguments as code, or undefined to leave them as they are. */
export async function rewriteNewUrls(
  code: string,
  argumentsFor: (url: string) => Promise<string | undefined>,
): Promise<{ code: string; map: string } | undefined> {
  if (!code.includes('import.meta.url') || !/\.wasm/i.test(code)) return undefined;
  const edited = new MagicString(code);
  const withoutText = stripLiteral(code);
  for (const { 3: url, index, indices } of code.matchAll(NEW_URL)) {
    const isCode = withoutText.startsWith('new', index);
    if (!isCode || !WASM_FILE.test(url) || url.includes('${')) continue;
    const replacement = await argumentsFor(url);
    if (replacement !== undefined) edited.update(...(indices as [number, number][])[1], replacement);
  }
  if (!edited.hasChanged()) return undefined;
  return { code: edited.toString(), map: edited.generateMap({ hires: 'boundary' }).toString() };
}
