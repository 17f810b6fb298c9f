/** Figures as Markdown, printed line by line since a part can take minutes. */

export class Table {
  readonly lines: string[] = [];

  constructor(...headings: string[]) {
    this.row(...headings);
    this.row(...headings.map((_, column) => (column === 0 ? '---' : '--:')));
  }

  row(...cells: (string | number)[]): void {
    const texts = cells.map((cell) => (typeof cell === 'number' ? cell.toLocaleString('en-US') : cell));
    this.line(`| ${texts.join(' | ')} |`);
  }

  line(text: string): void {
    this.lines.push(text);
    console.log(text);
  }
}

export function geometricMean(ratios: readonly number[]): number {
  return Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function quartiles(values: readonly number[]): [lower: number, upper: number] {
  const sorted = values.toSorted((a, b) => a - b);
  const outside = (sorted.length - 1) >> 2;
  return [sorted[outside], sorted[sorted.length - 1 - outside]];
}

export const seconds = (value: number): string => `${value.toFixed(1)} s`;

/** A ratio as a signed change. */
export function change(ratio: number, digits = 1): string {
  return `${ratio < 1 ? '−' : '+'}${Math.abs(100 * (ratio - 1)).toFixed(digits)}%`;
}
