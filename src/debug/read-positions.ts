/** The positions of a module's code by offset in its file, from a source map or from its own DWARF. */
import { buildIdOf } from '../program/build-id.js';
import type { Module } from '../wasm/module.js';
import { readLineTables } from './dwarf/read-lines.js';
import { type CodeLayout, customSectionsOf, layoutOf } from './layout.js';
import { DamagedDebugInfo, itemAt, NO_POSITIONS, type Positions } from './positions.js';
import { readSourceMap } from './source-map/read.js';

function fromSourceMap(text: string, file: Uint8Array, { code }: CodeLayout): Positions {
  const { positions, buildId } = readSourceMap(text);
  const isOutside = positions.rows.some(
    ({ offset, source }) => source !== undefined && (offset < code.offset || offset > code.end),
  );
  if (isOutside) throw new DamagedDebugInfo('it points outside the code, so it belongs to another build');
  if (buildId && buildId !== buildIdOf(file)) throw new DamagedDebugInfo(`it belongs to another build, ${buildId}`);
  return positions;
}

/** A function may be inlined and gone by the time that the maps are written, so its rows take its name along. */
function withFunctionNames(positions: Positions, { functions }: CodeLayout): Positions {
  const carriedOver = functions.flatMap(({ offset }) => {
    const row = itemAt(positions.rows, offset);
    return row?.source !== undefined && row.offset < offset ? { ...row, offset } : [];
  });
  const rows = [...positions.rows, ...carriedOver].sort((a, b) => a.offset - b.offset);
  for (const row of rows) row.name ??= itemAt(functions, row.offset)?.name;
  return { ...positions, rows };
}

/** The source map comes first. What is damaged is passed over with a warning. `file` is the encoding of `module`. */
export function readPositions(
  module: Module,
  file: Uint8Array,
  sourceMap: string | undefined,
  warn: (text: string) => void,
): Positions {
  const layout = layoutOf(module, file);
  const sections = customSectionsOf(file);
  const attempt = (what: string, read: () => Positions): Positions | undefined => {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof DamagedDebugInfo)) throw error;
      return void warn(`could not use ${what}: ${error.message}`);
    }
  };
  let positions =
    sourceMap === undefined ? undefined : attempt('the source map', () => fromSourceMap(sourceMap, file, layout));
  if (sections.has('.debug_line')) positions ??= attempt('the DWARF', () => readLineTables(sections, layout.code));
  return positions ? withFunctionNames(positions, layout) : NO_POSITIONS;
}
