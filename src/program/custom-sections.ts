/** Removes the custom sections that optimizing would make stale, and those that `--strip` asks for. */

import { type DebugRequest, type Settings, wantsPositions } from '../options.js';
import type { Report } from '../result.js';
import type { CustomSection, Module } from '../wasm/module.js';
import { unsignedSize } from '../wasm/writer.js';
import { FORMATS, readAnnotationSections } from './annotation-sections.js';
import { BUILD_ID, idIn } from './build-id.js';

/** These point at byte offsets in the code, from inside the module or from a file beside it. */
const DEBUG_INFO = /^(\.z?debug_.*|sourceMappingURL|external_debug_info)$/s;
/** Code annotations, which do so too. Only those of a known kind can be carried over. */
const CODE_METADATA = /^(metadata\.code|binaryen)\./;
/** These sign the module's exact bytes. */
const SIGNATURES = /^signature(_delimiter)?$/;
const STRIPPED_ON_REQUEST = /^(name|producers|component-name)$/;

export function hasDebugInfo({ customSections }: Module): boolean {
  return customSections.some(({ name }) => DEBUG_INFO.test(name));
}

function encodedSize({ name, bytes }: CustomSection): number {
  const nameLength = Buffer.byteLength(name);
  const content = unsignedSize(nameLength) + nameLength + bytes.length;
  return 1 + unsignedSize(content) + content;
}

const STALE_DEBUG_INFO =
  'removed debug information (DWARF or a source map link) that would be stale; -osm or --debug-lines carries its ' +
  'lines over, and --keep-debug-info leaves the module alone';

const STALE_SIGNATURE = 'removed a signature that would no longer match; sign the output instead';

/** The warning for a section that would be stale. */
function whyStale({ name, bytes }: CustomSection): string | undefined {
  if (DEBUG_INFO.test(name)) return STALE_DEBUG_INFO;
  if (CODE_METADATA.test(name)) {
    const cause = FORMATS.has(name) ? 'is malformed or repeated' : 'holds unknown code annotations that would be stale';
    return `removed the section ${JSON.stringify(name)}, which ${cause}`;
  }
  if (SIGNATURES.test(name)) return STALE_SIGNATURE;
  if (name === BUILD_ID && !idIn(bytes)) return 'removed a malformed build_id, which could not be computed anew';
  return undefined;
}

type StripSettings = Pick<Settings, 'strip' | 'stripSections' | 'noInline'>;

function isUnwanted(name: string, { strip, stripSections }: StripSettings): boolean {
  return (strip && STRIPPED_ON_REQUEST.test(name)) || stripSections.includes(name);
}

/** Whether one of a component's own sections goes, and the warning for that, if there is one. */
export function fateInComponent(name: string, settings: StripSettings): { goes: boolean; warning?: string } {
  return SIGNATURES.test(name) ? { goes: true, warning: STALE_SIGNATURE } : { goes: isUnwanted(name, settings) };
}

/** As a section's `after`, which is then the id of no section: it stays with the module, and is never encoded. */
const NOWHERE = -1;

interface Stripped {
  module: Module;
  removed: Report['removedSections'];
  warnings: string[];
}

/** For a module whose code is about to change. */
export function stripSections(module: Module, settings: StripSettings, debug: DebugRequest): Stripped {
  const annotations = readAnnotationSections(module);
  const whyLost = (section: CustomSection): string | undefined =>
    annotations.has(section) ? undefined : whyStale(section);
  const goes = (section: CustomSection): boolean =>
    whyLost(section) !== undefined || isUnwanted(section.name, settings);
  const removed = module.customSections.filter(goes);
  const kept = module.customSections.filter((section) => !goes(section));
  // The maps and `--no-inline` need the names, and so these must follow the functions to the end.
  const names = removed.find(({ name }) => name === 'name');
  if (names && (wantsPositions(debug) || debug.symbolMap || settings.noInline.length > 0))
    kept.push({ ...names, after: NOWHERE });
  const warnings = new Set(removed.flatMap((section) => whyLost(section) ?? []));
  for (const section of kept) {
    const count = annotations.get(section)?.misplaced;
    if (count) warnings.add(`removed ${count} of the annotations in "${section.name}", which stood in the wrong place`);
  }
  if (wantsPositions(debug) || isUnwanted('.debug_info', settings)) warnings.delete(STALE_DEBUG_INFO);
  return {
    module: { ...module, customSections: kept },
    removed: removed.map((section) => ({ name: section.name, bytes: encodedSize(section) })),
    warnings: [...warnings],
  };
}
