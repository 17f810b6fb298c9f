/** Writes the debug information that was asked for, from the final program. No byte of code changes or moves. */

import type { DebugRequest } from '../options.js';
import { buildIdOf, debugIdOf } from '../program/build-id.js';
import type { Program } from '../program/program.js';
import type { Maps } from '../result.js';
import { Writer } from '../wasm/writer.js';
import { writeLineTable } from './dwarf/write-lines.js';
import { ABBREVIATIONS, writeRanges } from './dwarf/write-ranges.js';
import { followOrigins } from './follow-origins.js';
import { layoutOf, withSectionsAppended } from './layout.js';
import type { Positions } from './positions.js';
import { writeSourceMap } from './source-map/write.js';
import { writeSymbolMap } from './symbol-map.js';

/** `file` is the encoding of `program`, and `input` has the positions of the offsets that its origins name. */
export function writeMaps(
  program: Program,
  file: Uint8Array,
  input: Positions,
  { outputSourceMap, outputSourceMapUrl, debugLines, symbolMap }: DebugRequest,
): Maps & { bytes: Uint8Array } {
  const layout = layoutOf(program, file);
  const positions = outputSourceMap || debugLines ? followOrigins(program, layout, input) : input;
  const hasLines = positions.rows.some(({ source }) => source !== undefined);
  const sections = new Map<string, Uint8Array>();
  if (debugLines && hasLines) {
    sections.set('.debug_abbrev', ABBREVIATIONS);
    sections.set('.debug_info', writeRanges(positions, layout));
    sections.set('.debug_line', writeLineTable(positions, layout));
  }
  if (outputSourceMapUrl !== undefined) {
    const link = new Writer();
    link.name(outputSourceMapUrl);
    sections.set('sourceMappingURL', link.finish());
  }
  return {
    // The very same array if it can be, since its compressed sizes are known.
    bytes: sections.size > 0 ? withSectionsAppended(file, sections) : file,
    ...(outputSourceMap && {
      sourceMap: writeSourceMap({ positions, buildId: buildIdOf(file), functions: layout.functions }, debugIdOf(file)),
    }),
    ...(symbolMap && { symbolMap: writeSymbolMap(program) }),
  };
}
