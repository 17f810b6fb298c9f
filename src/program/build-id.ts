/** The `build_id` section, by which a crash service finds the debug information that belongs to a module. */
import { customSectionsOnly } from '../wasm/decode-module.js';
import { Reader } from '../wasm/reader.js';
import { SectionId, splitSections } from '../wasm/sections.js';

export const BUILD_ID = 'build_id';
const DEFAULT_ID_BYTES = 16;

/** The id in a section's content, as a view of it, unless the content is anything but a length and an id. */
export function idIn(content: Uint8Array): Uint8Array | undefined {
  // The length may be padded, up to five bytes.
  const prefix = content.subarray(0, 5).findIndex((byte) => byte < 0x80) + 1;
  const length = content.subarray(0, prefix).reduceRight((sum, byte) => sum * 0x80 + (byte & 0x7f), 0);
  return length > 0 && prefix + length === content.length ? content.subarray(prefix) : undefined;
}

function idsOf(file: Uint8Array): Uint8Array[] {
  return splitSections(file).flatMap(({ id, content }) => {
    const reader = new Reader(content);
    return (id === SectionId.custom && reader.name() === BUILD_ID && idIn(content.subarray(reader.at))) || [];
  });
}

/** Custom sections are left out, so that a stripped build and one with line tables share an id. */
function digest(file: Uint8Array, earlierId: Uint8Array, outputLength: number): Uint8Array {
  // Few modules have an id, and importing it would slow the start of every thread.
  const hash = process.getBuiltinModule('node:crypto').createHash('shake256', { outputLength }).update(earlierId);
  for (const { id, whole } of splitSections(file)) if (id !== SectionId.custom) hash.update(whole);
  return hash.digest();
}

/**
 * Overwrites the id in a newly encoded file with one of the same length. The earlier id is hashed in, since it tells
 * apart builds that have the same code on other lines.
 */
export function renewBuildId(file: Uint8Array): Uint8Array {
  for (const id of idsOf(file)) id.set(digest(file, id, id.length));
  return file;
}

/**
 * The UUID by which Sentry knows the module: the first 16 bytes of the section's content, padded with zeros. It does not
 * parse the content, so they start with the id's length.
 */
export function debugIdOf(file: Uint8Array): string {
  const section = customSectionsOnly(splitSections(file)).customSections.find(({ name }) => name === BUILD_ID);
  const hex = section ? Buffer.from(section.bytes).toString('hex') : buildIdOf(file);
  return hex.padEnd(32, '0').replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
}

/** In hexadecimal. For a module without the section, it is a hash of the code and data. */
export function buildIdOf(file: Uint8Array): string {
  return Buffer.from(idsOf(file)[0] ?? digest(file, new Uint8Array(), DEFAULT_ID_BYTES)).toString('hex');
}
