import { wat } from '../support/wat.js';
import { type List, lists, type Node, stringBytes } from './script.js';

/** The assembler knows legacy exceptions only in their flat form, and the suite writes them folded. */
function unfoldTry(node: Node): string {
  if (typeof node === 'string') return node;
  const inside = node.items.map(unfoldTry).join(' ');
  if (node.head === 'try') return `try ${inside} ${lists(node).at(-1)?.head === 'delegate' ? '' : 'end'}`;
  if (node.head === 'do') return inside;
  const isClause = ['catch', 'catch_all', 'delegate'].includes(node.head);
  return isClause ? `${node.head} ${inside}` : `(${node.head} ${inside})`;
}

/** The assembler refuses characters that change the direction of text, unless they are escaped. */
function escapeInvisible(text: string): string {
  return text.replace(/\p{Cf}/gu, (character) => `\\u{${character.codePointAt(0).toString(16)}}`);
}

/** The binary of a `module` command, in any of its forms. Throws if the text is malformed. */
export async function assemble(module: List): Promise<Uint8Array> {
  if (module.items.includes('binary')) return new Uint8Array(stringBytes(module));
  if (module.items.includes('quote')) {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(stringBytes(module));
    return wat(/^\s*\(module\b/.test(text) ? text : `(module ${text}\n)`);
  }
  const text = /\(try\s/.test(module.text) ? unfoldTry(module) : module.text;
  return wat(escapeInvisible(text.replace(/^\(module definition/, '(module')));
}
