/** The outer framing of a binary: its header and its sections. */
import { InputError } from '../support/errors.js';
import { Reader } from './reader.js';

export const MODULE_HEADER = Uint8Array.of(0x00, 0x61, 0x73, 0x6d, 0x01, 0x00, 0x00, 0x00);

/** Section ids, in the order in which the known sections must appear. */
export const SectionId = {
  custom: 0,
  type: 1,
  import: 2,
  function: 3,
  table: 4,
  memory: 5,
  tag: 13,
  global: 6,
  export: 7,
  start: 8,
  element: 9,
  dataCount: 12,
  code: 10,
  data: 11,
} as const;

export const SECTION_ORDER: readonly number[] = Object.values(SectionId);

export interface Section {
  id: number;
  content: Uint8Array;
  /** All of its bytes, with the id and the length. */
  whole: Uint8Array;
}

/** Splits what follows the eight-byte header. Components are framed in the same way. */
export function splitSections(bytes: Uint8Array): Section[] {
  const reader = new Reader(bytes, MODULE_HEADER.length);
  const sections: Section[] = [];
  while (!reader.done) {
    const start = reader.at;
    const id = reader.byte();
    const length = reader.done ? 1 : reader.u32();
    const missing = reader.at + length - bytes.length;
    if (missing > 0) throw new InputError(`truncated WebAssembly: the last section lacks ${missing} of its bytes`);
    sections.push({ id, content: reader.take(length), whole: bytes.subarray(start, reader.at) });
  }
  return sections;
}

/** Undefined for any other kind of section. */
export function customSectionName({ id, content }: Section): string | undefined {
  return id === SectionId.custom ? new Reader(content).name() : undefined;
}
