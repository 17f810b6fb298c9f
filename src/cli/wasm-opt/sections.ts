/** Which custom sections wasm-opt gets to see, and how its result is joined with the others. */
import { hasDebugInfo } from '../../program/custom-sections.js';
import { customSectionsOnly } from '../../wasm/decode-module.js';
import { encodeModule } from '../../wasm/encode-module.js';
import type { CustomSection, Module } from '../../wasm/module.js';
import { MODULE_HEADER, SectionId, splitSections } from '../../wasm/sections.js';
import { unmarkDuplicateNames } from './names.js';

const CODE_ANNOTATIONS = /^(metadata\.code|binaryen)\./;
const REWRITTEN: readonly string[] = ['name', 'target_features', 'dylink', 'dylink.0'];

/** wasm-opt moves custom sections to the end, so it sees only those that it acts on. */
export function isForWasmOpt({ name }: CustomSection): boolean {
  return REWRITTEN.includes(name) || CODE_ANNOTATIONS.test(name);
}

/** wasm-opt writes the annotations that it knows before the code. It copies any others to the end, with stale offsets. */
function isStale({ name, after }: CustomSection): boolean {
  return CODE_ANNOTATIONS.test(name) && (after === SectionId.code || after === SectionId.data);
}

/** The input's sections in their places, each as wasm-opt left it if it saw it, and then those that its passes made. */
export function joinedSections(input: Module, result: Module, warn: (text: string) => void): CustomSection[] {
  const all = unmarkDuplicateNames(result).customSections;
  for (const { name } of all.filter(isStale)) warn(`removed the annotations in ${name}, which wasm-opt cannot keep`);
  const written = all.filter((section) => !isStale(section));
  const kept = input.customSections.flatMap((section) => {
    if (CODE_ANNOTATIONS.test(section.name)) return [];
    const anew = written.find(({ name }) => name === section.name);
    if (anew) return [{ ...section, bytes: anew.bytes }];
    return isForWasmOpt(section) ? [] : [section];
  });
  return [...kept, ...written.filter(({ name }) => !kept.some((section) => section.name === name))];
}

/** For a result that we cannot read: the sections that wasm-opt did not see go to its end, where they move no code. */
export function withSectionsRestored(input: Module, result: Uint8Array, warn: (text: string) => void): Uint8Array {
  const sections = splitSections(result);
  const shell = customSectionsOnly(sections);
  const codeEnd = sections.findLastIndex(({ id }) => id !== SectionId.custom) + 1;
  const inPlace = new Set(customSectionsOnly(sections.slice(0, codeEnd)).customSections.map(({ name }) => name));
  const isDebugInfo = (section: CustomSection): boolean => hasDebugInfo({ ...shell, customSections: [section] });
  const last = joinedSections(input, shell, warn).filter((section) => !inPlace.has(section.name));
  if (last.some(isDebugInfo)) warn('removed debug information that wasm-opt would have made stale');
  const tail = encodeModule({ ...shell, customSections: last.filter((section) => !isDebugInfo(section)) });
  const head = sections.slice(0, codeEnd).map(({ whole }) => whole);
  return Buffer.concat([MODULE_HEADER, ...head, tail.subarray(MODULE_HEADER.length)]);
}
