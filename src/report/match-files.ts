/** Finds each file of one build in another, though its name holds a hash of its content. */
import { basename } from 'node:path';
import type { FileSize } from './model.js';
import { type Candidate, Pairing } from './pairing.js';

/** Hexadecimal hashes (webpack, Rspack, Parcel, Trunk), and the eight letters and digits of Vite, Rollup and esbuild. */
const CONTENT_HASH = /(?<![a-z\d])[a-f\d]{8,}(?![a-z\d])|(?<=[-.])[\w-]{8}(?=\.wasm$)/gi;
/** Files whose names have nothing in common are one if they share this much. */
const LEAST_OVERLAP = 0.5;

function withoutHash(path: string): string {
  return path.replace(CONTENT_HASH, '#');
}

/** The share of functions that two files have in common. Sizes break ties. */
function byOverlap(befores: Iterable<FileSize>, afters: Iterable<FileSize>): Candidate<FileSize>[] {
  const marked = (file: FileSize): [FileSize, Set<string>] => [
    file,
    new Set(file.functions.map((each) => each.export ?? each.name ?? each.sketch)),
  ];
  const markedAfters = Array.from(afters, marked);
  return Array.from(befores, marked).flatMap(([before, old]) =>
    markedAfters.map(([after, marks]) => {
      const shared = [...marks].filter((mark) => old.has(mark)).length / Math.max(old.size, marks.size, 1);
      const ratio = Math.min(before.sizes.raw, after.sizes.raw) / Math.max(before.sizes.raw, after.sizes.raw);
      return { before, after, score: shared + ratio / 100 };
    }),
  );
}

export function matchFiles(before: FileSize[], after: FileSize[]): Pairing<FileSize> {
  const pairing = new Pairing(before, after);
  pairing.byKey(({ path }) => path);
  for (const nameOf of [withoutHash, (path: string) => withoutHash(basename(path))]) {
    for (const group of pairing.groups(({ path }) => nameOf(path))) pairing.byScore(byOverlap(...group));
  }
  pairing.byScore(byOverlap(pairing.before, pairing.after).filter(({ score }) => score >= LEAST_OVERLAP));
  return pairing;
}
