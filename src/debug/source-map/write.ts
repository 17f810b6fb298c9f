import { encode, type SourceMapSegment } from '@jridgewell/sourcemap-codec';
import { type Place, type Positions, placesOf, type Row } from '../positions.js';
import type { Extension, ModuleMap } from './format.js';

/** Where the compilers of Rust, AssemblyScript, Dart, C and C++ say that their standard libraries are. */
const STANDARD_LIBRARY = /^(\/rustc\/|~lib\/|org-dartlang-sdk:|\/emsdk\/|wasisdk:)|\/rustlib\/src\/|\/include\/c\+\+\//;

/** Gives each distinct item the next index. */
class Table<Item> {
  readonly items: Item[] = [];
  private readonly indices = new Map<string, number>();

  indexOf(item: Item): number {
    const key = String(item);
    if (!this.indices.has(key)) this.indices.set(key, this.items.push(item) - 1);
    return this.indices.get(key) as number;
  }
}

/**
 * A segment has room for one frame, which is the innermost. But where a library's wrapper around a panic was inlined,
 * that would leave the caller's line out of the trace altogether, so such a call shows the user's own code.
 */
function shownPlace(row: Row, { sources }: Positions): Place {
  const isOwn = ({ source }: Place): boolean => !STANDARD_LIBRARY.test(sources[source]);
  return (row.callsInside && placesOf(row).find(isOwn)) || (row as Place);
}

export function writeSourceMap({ positions, buildId, functions }: Required<ModuleMap>, debugId: string): string {
  const { sources, rows, mapFields } = positions;
  const names = new Table<string>();
  const frames = new Table<number[]>();
  const fieldsOf = ({ source, line, column, name }: Place): number[] =>
    name
      ? [source, line - 1, Math.max(column - 1, 0), names.indexOf(name)]
      : [source, line - 1, Math.max(column - 1, 0)];
  const frameOf = (caller: number, place: Place): number => frames.indexOf([caller, ...fieldsOf(place)]);
  // Rows share their lists of callers, which in Rust are long.
  const known = new Map<Place[], number>();
  const inlined = rows.flatMap((row): Extension['inlined'] => {
    const { callers } = row;
    if (!callers) return [];
    if (!known.has(callers)) known.set(callers, callers.reduceRight(frameOf, -1));
    return [[row.offset, frameOf(known.get(callers) as number, row as Place)]];
  });
  const segments = rows.map((row) =>
    row.source === undefined ? [row.offset] : [row.offset, ...fieldsOf(shownPlace(row, positions))],
  );
  const extension: Extension = {
    buildId,
    functions: functions.map(({ index, offset, end, name }) =>
      name ? [index, offset, end, name] : [index, offset, end],
    ),
    merged: rows.filter(({ merged }) => merged).map(({ offset }) => offset),
    frames: frames.items as Extension['frames'],
    inlined,
  };
  return JSON.stringify({
    version: 3,
    debugId,
    sources,
    names: names.items,
    mappings: encode([segments as SourceMapSegment[]]),
    ...mapFields,
    x_wasmfold: extension,
  });
}
