/** Removes the custom sections that optimizing would make stale, and those that `--strip` asks for. */
import type { Settings } from '../run/options.js';
import type { Report } from '../run/result.js';
import type { CustomSection, Module } from '../wasm/module.js';
import { unsignedSize } from '../wasm/writer.js';

/** These point at byte offsets in the code, from inside the module or from a file beside it. */
const DEBUG_INFO = /^(\.z?debug_.*|sourceMappingURL|external_debug_info)$/s;
/** Branch hints and the other code annotations, which do so too. */
const CODE_METADATA = /^metadata\.code\./;
/** These sign the module's exact bytes. */
const SIGNATURES = /^signature(_delimiter)?$/;
const STRIPPED_ON_REQUEST = /^(name|producers)$/;
/** Binaryen never sees these sections, so its passes that remove them are carried out here. */
const STRIPPING_PASSES = new Map([
  ['name', 'strip-debug'],
  ['producers', 'strip-producers'],
  ['target_features', 'strip-target-features'],
]);

export function hasDebugInfo({ customSections }: Module): boolean {
  return customSections.some(({ name }) => DEBUG_INFO.test(name));
}

function encodedSize({ name, bytes }: CustomSection): number {
  const nameLength = Buffer.byteLength(name);
  const content = unsignedSize(nameLength) + nameLength + bytes.length;
  return 1 + unsignedSize(content) + content;
}

const WARNINGS: readonly (readonly [RegExp, string])[] = [
  [
    DEBUG_INFO,
    'removed debug information (DWARF or a source map link) that would be stale; --keep-debug-info keeps it',
  ],
  [CODE_METADATA, 'removed branch hints or other code annotations that would be stale'],
  [SIGNATURES, 'removed a signature that would no longer match; sign the output instead'],
];

export interface Stripped {
  module: Module;
  removed: Report['removedSections'];
  warnings: string[];
}

/** For a module whose code is about to change. */
export function stripSections(
  module: Module,
  { strip, firstPasses }: Pick<Settings, 'strip' | 'firstPasses'>,
): Stripped {
  const goes = ({ name }: CustomSection): boolean =>
    WARNINGS.some(([pattern]) => pattern.test(name)) ||
    (strip && STRIPPED_ON_REQUEST.test(name)) ||
    firstPasses.some((pass) => pass === STRIPPING_PASSES.get(name));
  const removed = module.customSections.filter(goes);
  return {
    module: { ...module, customSections: module.customSections.filter((section) => !goes(section)) },
    removed: removed.map((section) => ({ name: section.name, bytes: encodedSize(section) })),
    warnings: WARNINGS.filter(([pattern]) => removed.some(({ name }) => pattern.test(name))).map(([, text]) => text),
  };
}
