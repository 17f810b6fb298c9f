import { decode, type SourceMapSegment } from '@jridgewell/sourcemap-codec';
import { DamagedDebugInfo, gapAt, MAX_CALLERS, type Place, type Row } from '../positions.js';
import type { Extension, ModuleMap } from './format.js';

const LASTING_FIELD = /^(sourceRoot|sourcesContent|ignoreList|x_(?!wasmfold$).*)$/;
/** A byte order mark, or the line with which a server keeps a map from being run as a script. */
const PREAMBLE = /^\uFEFF?(\)\]\}'.*\r?\n)?/;

function damaged(cause: string): never {
  throw new DamagedDebugInfo(cause);
}

function asName(value: unknown): string | undefined {
  return value && typeof value === 'string' ? value : undefined;
}

function parse(text: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(text.replace(PREAMBLE, '')));
  } catch {
    return damaged('it is not JSON');
  }
}

function segmentsOf(mappings: string): SourceMapSegment[] {
  if (/[^A-Za-z\d+/,;]|[g-z\d+/]([,;]|$)/.test(mappings)) damaged('its mappings are not base64 VLQ');
  const [segments = [], ...laterLines] = decode(mappings);
  if (laterLines.some(({ length }) => length > 0)) damaged('it has several lines, so it is not the map of a module');
  return segments;
}

function isExtension(value: unknown): value is Extension {
  const { buildId, functions, merged, frames, inlined } = Object(value);
  const isTable = (table: unknown): boolean => Array.isArray(table) && table.every(Array.isArray);
  return typeof buildId === 'string' && Array.isArray(merged) && [functions, frames, inlined].every(isTable);
}

function rowsOf(mappings: string, sourceCount: number, names: unknown[], extension: Extension | undefined): Row[] {
  const placeOf = ([source, line, column, name = -1]: number[]): Place => {
    if (!(source >= 0 && source < sourceCount)) damaged(`a mapping names source ${source}, which it does not have`);
    return { source, line: line + 1, column: Math.max(column + 1, 0), name: asName(names[name]) };
  };
  const merged = new Set(extension?.merged);
  const chains: Place[][] = [];
  for (const [caller, ...fields] of extension?.frames ?? []) {
    chains.push([placeOf(fields as number[]), ...(chains[caller] ?? []).slice(0, MAX_CALLERS)]);
  }
  const inlined = new Map(extension?.inlined);
  return segmentsOf(mappings).map(([offset, ...fields]): Row => {
    // Some compilers write -1 for a line that they do not know.
    if (!((fields[1] ?? -1) >= 0)) return { ...gapAt(offset), merged: merged.has(offset) };
    const frame = inlined.get(offset);
    const chain = frame === undefined ? undefined : chains[frame];
    const { source, line, column, name } = chain?.[0] ?? placeOf(fields);
    return { offset, source, line, column, name, merged: merged.has(offset), callers: chain?.slice(1) };
  });
}

export function readSourceMap(text: string): ModuleMap {
  const map = parse(text);
  const { version, mappings, sources, names } = map;
  if (version !== 3) damaged('it is not a source map of version 3');
  if (map.sections) damaged('it is an index map, which no module has');
  if (typeof mappings !== 'string' || !Array.isArray(sources)) return damaged('it lacks mappings or sources');
  const extension = isExtension(map.x_wasmfold) ? map.x_wasmfold : undefined;
  return {
    positions: {
      sources: sources.map((source) => String(source ?? '')),
      rows: rowsOf(mappings, sources.length, Array.isArray(names) ? names : [], extension),
      mapFields: Object.fromEntries(Object.entries(map).filter(([key]) => LASTING_FIELD.test(key))),
    },
    buildId: extension?.buildId,
    functions: extension?.functions.map(([index, offset, end, name]) => ({ index, offset, end, name: asName(name) })),
  };
}
