/** Numbers and names as people read them. */

/** Control characters, line breaks and the marks that reorder text. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Spells out the characters with which a name from a module or a folder could act on a terminal or break a line. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** `1,234,567`. `toLocaleString` would load locale data, which takes longer than all the rest of a cache hit. */
export function grouped(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function signed(count: number): string {
  return `${count > 0 ? '+' : ''}${grouped(count)}`;
}

export function percent(part: number, whole: number): string {
  return `${((100 * part) / whole).toFixed(1)}%`;
}

/** In per cent, rounded down to a tenth, so that only the whole reads as 100. */
export function percentRoundedDown(part: number, whole: number): number {
  return whole === 0 ? 100 : Math.floor((1000 * part) / whole) / 10;
}

/** The change from `before` to `after` in per cent, or nothing if there is none to give. */
export function percentChange(before: number, after: number): string {
  if (before === 0 || before === after) return '';
  return `${after > before ? '+' : '-'}${percent(Math.abs(after - before), before)}`;
}

export function plural(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function sum<T>(items: readonly T[], amount: (item: T) => number): number {
  return items.reduce((total, item) => total + amount(item), 0);
}

/** Each name with its time, such as `1,250 ms`. */
export function slowestFirst(timings: Record<string, number>): [name: string, time: string][] {
  const rows = Object.entries(timings).sort(([, a], [, b]) => b - a);
  return rows.map(([name, time]) => [name, `${grouped(Math.round(time))} ms`]);
}

export function json(value: unknown): string {
  return `${JSON.stringify(value, undefined, 2)}\n`;
}

/** Cuts the middle out of a long name, since both its namespace and its last part tell it from others. */
export function shortened(name: string, most: number): string {
  const characters = [...name];
  if (characters.length <= most) return name;
  const head = Math.floor(most / 2);
  return `${characters.slice(0, head).join('')}…${characters.slice(head + 1 - most).join('')}`;
}
