/** Vite keys its manifest by source path. These put the originals' paths where it would have those of the copies. */
import type { OutputBundle } from 'rollup';
import type { Copies } from './optimized-copies.js';

/** For before the manifest is made. */
export function restoreAssetNames(bundle: OutputBundle, copies: Copies): void {
  for (const file of Object.values(bundle)) {
    if (file.type === 'asset') file.originalFileNames = file.originalFileNames.map((name) => copies.originalName(name));
  }
}

/** For afterwards: a dynamically imported module gets a chunk, which is known by an id that cannot be changed. */
export function restoreChunkNames(manifest: OutputBundle[string] | undefined, copies: Copies): void {
  if (manifest?.type !== 'asset') return;
  const entries: Record<string, unknown> = JSON.parse(Buffer.from(manifest.source).toString(), (_key, value) =>
    typeof value === 'string' ? copies.originalName(value) : value,
  );
  const ofCopies = Object.keys(entries).filter((name) => copies.originalName(name) !== name);
  for (const name of ofCopies) {
    entries[copies.originalName(name)] = entries[name];
    delete entries[name];
  }
  if (ofCopies.length > 0) manifest.source = JSON.stringify(entries, undefined, 2);
}
