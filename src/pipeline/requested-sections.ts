/** Does what was asked about custom sections where the stages did not. Nothing here needs to read the code. */
import { withSectionsAppended } from '../debug/layout.js';
import { fateInComponent, hasDebugInfo } from '../program/custom-sections.js';
import { addSaving } from '../support/reporting.js';
import { customSectionsOnly } from '../wasm/decode-module.js';
import { NameKind, withNames } from '../wasm/names.js';
import { customSectionName, MODULE_HEADER, type Section, SectionId, splitSections } from '../wasm/sections.js';
import type { Run } from './context.js';

/** For a module whose code stays as it is. If nothing in it was to be stripped, it keeps every byte. */
export function withoutUnwantedSections(file: Uint8Array, { settings, report }: Run): Uint8Array {
  const sections = splitSections(file);
  const isDebugInfo = (section: Section): boolean => hasDebugInfo(customSectionsOnly([section]));
  if (settings.keepDebugInfo && sections.some(isDebugInfo)) return file;
  const debugInfoGoes = settings.strip || settings.stripSections.includes('.debug_info');
  const codeAt = sections.findIndex(({ id }) => id === SectionId.code);
  const fates = sections.flatMap((section, at) => {
    const name = customSectionName(section);
    if (name === undefined) return [];
    const { goes, warning } = fateInComponent(name, settings);
    return [{ section, name, warning, goes: goes || (debugInfoGoes && isDebugInfo(section)), movesCode: at < codeAt }];
  });
  // A section that goes with a warning was not asked to go. It would only be stale in a file that changes.
  if (!fates.some(({ goes, warning }) => goes && !warning)) return file;
  const link = fates.find(({ name, goes }) => name === 'sourceMappingURL' && !goes);
  if (link && fates.some(({ goes, movesCode }) => goes && movesCode)) {
    Object.assign(link, { goes: true, warning: 'removed the link to a source map, since stripping moved the code' });
  }
  const removed = fates.filter(({ goes }) => goes);
  for (const { name, section, warning } of removed) {
    report.removedSections.push({ name, bytes: section.whole.length });
    addSaving(report, 'strip', section.whole.length);
    if (warning && !report.warnings.includes(warning)) report.warnings.push(warning);
  }
  const gone = new Set(removed.map(({ section }) => section));
  const kept = sections.filter((section) => !gone.has(section)).map(({ whole }) => whole);
  return new Uint8Array(Buffer.concat([MODULE_HEADER, ...kept]));
}

/** Gives a stripped output a `name` section that holds only the name of the input as a whole. */
export function withModuleName(output: Uint8Array, input: Uint8Array, { report }: Run): Uint8Array {
  if (splitSections(output).some((section) => customSectionName(section) === 'name')) return output;
  let isNamed = false;
  const { customSections } = withNames(customSectionsOnly(splitSections(input)), ({ direct, indirect, others }) => {
    direct.clear();
    indirect.clear();
    for (const id of others.keys()) if (id !== NameKind.module) others.delete(id);
    isNamed = others.size > 0;
  });
  const names = customSections.find(({ name }) => name === 'name');
  if (!names || !isNamed) return output;
  const named = withSectionsAppended(output, new Map([['name', names.bytes]]));
  addSaving(report, 'strip', output.length - named.length);
  return named;
}
