/** Replaces a module that is inlined as base64, and moves the columns of the source map that lie after it. */
import { decode, encode } from '@jridgewell/sourcemap-codec';

export interface Shift {
  line: number;
  /** Columns past this one move. */
  column: number;
  by: number;
}

const INLINE_MAP = /(\/\/# sourceMappingURL=data:application\/json[^,\n]*;base64,)([\w+/=]+)(\s*)$/;

/** Each shift counts in the text as the ones before it left it. */
export function shiftedMap(json: string, shifts: readonly Shift[]): string {
  const map = JSON.parse(json);
  if (typeof map.mappings !== 'string') return json;
  const lines = decode(map.mappings);
  for (const { line, column, by } of shifts) {
    for (const segment of lines[line] ?? []) if (segment[0] > column) segment[0] += by;
  }
  return JSON.stringify({ ...map, mappings: encode(lines) });
}

export function replaceInlined(text: string, before: string, after: string): { text: string; shifts: Shift[] } {
  const [first, ...others] = text.split(before);
  const shifts: Shift[] = [];
  let result = first;
  for (const part of others) {
    const lines = result.split('\n');
    shifts.push({ line: lines.length - 1, column: lines[lines.length - 1].length, by: after.length - before.length });
    result += after + part;
  }
  const withMap = result.replace(INLINE_MAP, (_all, start: string, map: string, end: string) => {
    const json = shiftedMap(Buffer.from(map, 'base64').toString(), shifts);
    return start + Buffer.from(json).toString('base64') + end;
  });
  return { text: withMap, shifts };
}
