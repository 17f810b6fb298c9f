/** The debug sections that wasm-opt keeps without being told, and that the stand-in must therefore write again. */
import { customSectionsOf } from '../../debug/layout.js';
import type { InternalOptions } from '../../options.js';
import { sniff } from '../../program/sniff.js';
import { Reader } from '../../wasm/reader.js';
import { DWARF } from './flags.js';

const ONLY_LINES =
  'kept the line tables of its DWARF, but not its variables or types; --keep-debug-info leaves the module alone';

export function withImpliedDebugOptions(
  input: Uint8Array,
  options: InternalOptions,
  warn: (text: string) => void,
): InternalOptions {
  if (options.keepDebugInfo || sniff(input) !== 'module') return options;
  const sections = customSectionsOf(input);
  const implied = { ...options };
  if (sections.has('.debug_line') && !options.debugLines && !options.stripSections?.includes(DWARF)) {
    implied.debugLines = true;
    warn(ONLY_LINES);
  }
  // Emscripten writes the link in an earlier step, and from then on names only the files.
  const link = sections.get('sourceMappingURL');
  if (link && options.outputSourceMap) implied.outputSourceMapUrl ??= new Reader(link).name() || undefined;
  return implied;
}
