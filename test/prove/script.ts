/** An SMT-LIB problem under construction, and shorthand for bit-vector terms. */
export class Script {
  private readonly lines: string[] = [];
  private readonly names = new Map<string, string>();

  constructor(readonly hidesRounding = false) {}

  declare(name: string, sort: string, params = ''): string {
    const line = `(declare-fun |${name}| (${params}) ${sort})`;
    if (!this.lines.includes(line)) this.lines.push(line);
    return `|${name}|`;
  }

  /** Names a term, so that using it twice does not write it twice. */
  define(sort: string, term: string): string {
    if (!this.names.has(term)) {
      this.names.set(term, `t${this.names.size}`);
      this.lines.push(`(define-fun ${this.names.get(term)} () ${sort} ${term})`);
    }
    return this.names.get(term) as string;
  }

  /** The text of the problem, with these assertions. */
  asserting(assertions: readonly string[]): string {
    return [...this.lines, ...assertions.map((each) => `(assert ${each})`)].join('\n');
  }
}

export const bitVector = (bits: number): string => `(_ BitVec ${bits})`;
export const number = (value: bigint | number, bits: number): string =>
  `(_ bv${BigInt.asUintN(bits, BigInt(value))} ${bits})`;
export const slice = (term: string, from: number, bits: number): string =>
  `((_ extract ${from + bits - 1} ${from}) ${term})`;
export const ite = (condition: string, a: string, b: string): string => `(ite ${condition} ${a} ${b})`;
export const all = (terms: readonly string[]): string => `(and true ${terms.join(' ')})`;
export const any = (terms: readonly string[]): string => `(or false ${terms.join(' ')})`;
export const not = (term: string): string => `(not ${term})`;

/** Joins parts, lowest first. */
export function join(parts: readonly string[]): string {
  return parts.length === 1 ? parts[0] : `(concat ${parts.toReversed().join(' ')})`;
}

export function resize(term: string, from: number, to: number, isSigned = false): string {
  return to <= from ? slice(term, 0, to) : `((_ ${isSigned ? 'sign' : 'zero'}_extend ${to - from}) ${term})`;
}
