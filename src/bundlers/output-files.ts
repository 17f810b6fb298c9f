/** A bundler's output, in the one form that tree shaking works on. */
import { createHash } from 'node:crypto';
import type { Script } from '../exports/js/script.js';

export interface OutputFile extends Pick<Script, 'kind' | 'isPublic'> {
  /** Relative to the output folder, with forward slashes. */
  name: string;
  content: Uint8Array | string;
  /** The parts of its name that must change when its content does. */
  hashes: string[];
}

/** Plugins that name files by themselves use one of these. */
const NAMING_ALGORITHMS = ['sha1', 'sha256', 'md5'];

export const withoutQuery = (name: string): string => name.replace(/[?#].*/s, '');

export const bytesOf = (content: Uint8Array | string): Buffer =>
  typeof content === 'string' ? Buffer.from(content) : Buffer.from(content.buffer, content.byteOffset, content.length);

export const hexDigest = (algorithm: string, content: Uint8Array | string): string =>
  createHash(algorithm).update(content).digest('hex');

/** The algorithm by which this part of a name is the start of the content's digest. */
export function algorithmOf(hash: string, content: Uint8Array | string): string | undefined {
  return NAMING_ALGORITHMS.find((algorithm) => hexDigest(algorithm, content).startsWith(hash));
}

export function digestsInName(name: string, content: Uint8Array | string): string[] {
  return (name.match(/[\da-f]{6,}/g) ?? []).filter((run) => algorithmOf(run, content));
}

/** What `[hash]` stands for in a name that was made from a pattern such as `assets/[name]-[hash][extname]`. */
export function hashesByPattern(pattern: string, name: string): string[] {
  const parts = pattern.replace(/^\.\//, '').split(/(\[\w+(?::\d+)?\])/);
  const source = parts.map((part, at) => {
    if (at % 2 === 0) return part.replace(/[^\w]/g, '\\$&');
    const hash = /^\[hash(?::(\d+))?\]$/.exec(part);
    if (hash) return `([\\w-]{${hash[1] ?? 8}})`;
    return { '[extname]': '(?:\\.[^./]*)?', '[ext]': '[^./]*' }[part] ?? '.*';
  });
  return new RegExp(`^${source.join('')}$`).exec(name)?.slice(1) ?? [];
}
