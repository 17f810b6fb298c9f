/** Reads a `.wast` script as nested lists, without comments and annotations. */

export interface List {
  /** The first word, such as `module` or `assert_return`. */
  head: string;
  items: Node[];
  /** Its source, with the parentheses. */
  text: string;
  line: number;
}

/** A word, a string with its quotes, or a list. */
export type Node = string | List;

const TOKEN = /\s+|;;[^\n\r]*|\(;|[()]|(?:"(?:[^"\\]|\\.)*"|[^\s()";]|;(?!;))+/y;
const ESCAPES = { n: '\n', t: '\t', r: '\r' };

function endOfBlockComment(source: string, from: number): number {
  let at = from;
  for (let depth = 1; depth > 0 && at < source.length; ) {
    const change = { '(;': 1, ';)': -1 }[source.slice(at, at + 2)] ?? 0;
    depth += change;
    at += change ? 2 : 1;
  }
  return at;
}

export function parseScript(source: string): List[] {
  const open = [{ nodes: [], start: 0, line: 0 }];
  for (let at = 0, line = 1; at < source.length; ) {
    const start = at;
    TOKEN.lastIndex = at;
    const [token] = TOKEN.exec(source);
    at = token === '(;' ? endOfBlockComment(source, at + 2) : at + token.length;
    if (token === '(') open.push({ nodes: [], start, line });
    else if (token === ')') {
      const list = open.pop();
      const [head, ...items] = list.nodes;
      const text = source.slice(list.start, at);
      if (!text.startsWith('(@')) open.at(-1).nodes.push({ head, items, text, line: list.line });
    } else if (/^(\s|;;|\(;)/.test(token)) line += source.slice(start, at).split('\n').length - 1;
    else open.at(-1).nodes.push(token);
  }
  return open[0].nodes;
}

export function lists({ items }: List): List[] {
  return items.filter((item) => typeof item !== 'string');
}

function words({ items }: List): string[] {
  return items.filter((item) => typeof item === 'string');
}

export function identifiers(list: List): string[] {
  return words(list).filter((word) => word.startsWith('$'));
}

function unescaped(part: string): Buffer {
  if (part[0] !== '\\') return Buffer.from(part);
  if (part[1] === 'u') return Buffer.from(String.fromCodePoint(Number.parseInt(part.slice(3), 16)));
  return part.length === 3 ? Buffer.from(part.slice(1), 'hex') : Buffer.from(ESCAPES[part[1]] ?? part[1]);
}

/** The bytes of all the strings in a list. */
export function stringBytes(list: List): Buffer {
  const strings = words(list).filter((word) => word.startsWith('"'));
  const parts = strings.flatMap((each) => each.slice(1, -1).match(/\\u\{\w+\}|\\[\da-fA-F]{2}|\\.|[^\\]+/g) ?? []);
  return Buffer.concat(parts.map(unescaped));
}
