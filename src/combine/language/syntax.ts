/** Parses the text of a rule: `pattern => replacement if condition, condition`. See docs/adding-a-rule.md. */

/** An operator is a call of its Wasm verb, so `x >>u 1` has the head `shr_u`. Names and numbers have no `args`. */
export interface Syntax {
  readonly head: string;
  readonly args: readonly Syntax[];
}

/**
 * When a rule is taken: with `=>` if it gains, with `~>` even at equal cost, and with `->` if it gains once the parts
 * of the replacement have been simplified in their turn.
 */
const ARROWS = ['=>', '~>', '->'] as const;
export type Arrow = (typeof ARROWS)[number];

export interface RuleSyntax {
  readonly pattern: Syntax;
  readonly replacement: Syntax;
  readonly conditions: readonly Syntax[];
  readonly arrow: Arrow;
}

/** From the loosest to the tightest. A trailing `s` or `u` picks the signed or unsigned form. */
const BINARY_LEVELS: readonly Record<string, string>[] = [
  { '==': 'eq', '!=': 'ne', '<': 'lt', '<=': 'le', '>': 'gt', '>=': 'ge' },
  { '|': 'or' },
  { '^': 'xor' },
  { '&': 'and' },
  { '<<': 'shl', '>>': 'shr' },
  { '+': 'add', '-': 'sub' },
  { '*': 'mul', '/': 'div', '%': 'rem' },
];

const BINARY = new Map<string, { verb: string; level: number }>();
BINARY_LEVELS.forEach((operators, level) => {
  for (const [symbol, verb] of Object.entries(operators)) {
    BINARY.set(symbol, { verb, level });
    for (const sign of 'su') BINARY.set(symbol + sign, { verb: `${verb}_${sign}`, level });
  }
});

const UNARY: Readonly<Record<string, string>> = { '-': 'neg', '~': 'not', '!': 'eqz' };
const TOKEN = /[=~-]>|[=!]=|<<|(?:>>|[<>]=?|[/%])(?:[su]\b)?|[\w.]+|\S/g;

export function isNumber({ head }: Syntax): boolean {
  return /^-?\d/.test(head);
}

class Parser {
  private readonly tokens: string[];
  private at = 0;

  constructor(private readonly text: string) {
    this.tokens = text.match(TOKEN) ?? [];
  }

  accept(token: string | undefined): boolean {
    if (this.tokens[this.at] !== token) return false;
    this.at++;
    return true;
  }

  expect(token: string | undefined): void {
    if (!this.accept(token)) this.fail(token ?? 'the end');
  }

  list(): Syntax[] {
    const items = [this.expression()];
    while (this.accept(',')) items.push(this.expression());
    return items;
  }

  expression(loosest = 0): Syntax {
    let left = this.operand();
    for (;;) {
      const operator = BINARY.get(this.tokens[this.at]);
      if (!operator || operator.level < loosest) return left;
      this.at++;
      left = { head: operator.verb, args: [left, this.expression(operator.level + 1)] };
    }
  }

  private operand(): Syntax {
    const head = this.tokens[this.at] ?? '';
    if (!/^[\w(~!-]/.test(head)) this.fail('an operand');
    this.at++;
    if (head in UNARY) {
      const inner = this.operand();
      return head === '-' && isNumber(inner)
        ? { head: `-${inner.head}`, args: [] }
        : { head: UNARY[head], args: [inner] };
    }
    if (head !== '(' && !this.accept('(')) return { head, args: [] };
    const args = this.list();
    this.expect(')');
    return head === '(' ? args[0] : { head, args };
  }

  fail(expected: string): never {
    throw new Error(`expected ${expected} at "${this.tokens.slice(this.at).join(' ')}" in: ${this.text}`);
  }
}

export function parseExpression(text: string): Syntax {
  return new Parser(text).expression();
}

export function parseRule(text: string): RuleSyntax {
  const parser = new Parser(text);
  const pattern = parser.expression();
  const arrow = ARROWS.find((each) => parser.accept(each)) ?? parser.fail('an arrow');
  const replacement = parser.expression();
  const conditions = parser.accept('if') ? parser.list() : [];
  parser.expect(undefined);
  return { pattern, replacement, conditions, arrow };
}
