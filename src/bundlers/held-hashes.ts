/**
 * Finds the shipped file that holds the hash of a module, as a manifest does whose loader checks what it fetches.
 *
 *   "dotnet.native.wasm": "sha256-n4bQgYhMfWWaL\u002BqgxVrQFaO/TxsrC4Is0V1sFbDwCgg="
 *
 * The text is indexed once, since a .NET app has hundreds of modules.
 */
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { filesIn, firstBytesOf } from '../program/find-modules.js';

export type ShippedFile = readonly [name: string, content: Uint8Array | string];

const ALGORITHMS = ['sha1', 'sha256', 'sha384', 'sha512'];
const HEX_HASH = /(?<![\da-f])[\da-f]{40,128}(?![\da-f])/gi;
/** The two signs of base64, as its dialects have them and as JSON, JavaScript, HTML and URLs escape them. */
const BASE64_SIGN = /[+_-]|\\*\/|\\+(?:u00|x)2[bf]|%2[bf]|&#(?:x2[bf]|4[37]);/gi;
/** Without its signs, base64 is known by its end, so a prefix such as `sha256-` does not matter. */
const TAIL_LENGTH = 16;
const BASE64_TAIL = new RegExp(`[a-z\\d]{${TAIL_LENGTH}}(?![a-z\\d])`, 'gi');
/** As for git, a file with a zero among its first bytes is no text. */
const SNIFFED_BYTES = 8000;

const isText = (bytes: Uint8Array): boolean => bytes.length > 0 && !bytes.subarray(0, SNIFFED_BYTES).includes(0);

function keysIn(text: string): string[] {
  const hexHashes = text.match(HEX_HASH)?.map((hex) => hex.toLowerCase()) ?? [];
  return hexHashes.concat(text.replace(BASE64_SIGN, '').match(BASE64_TAIL) ?? []);
}

export function textFilesIn(folder: string): ShippedFile[] {
  return filesIn(folder)
    .filter((name) => isText(firstBytesOf(join(folder, name), SNIFFED_BYTES)))
    .map((name) => [name, readFileSync(join(folder, name))]);
}

export class HeldHashes {
  readonly #files: () => Iterable<ShippedFile>;
  #holders: Map<string, string> | undefined;

  /** `files` is not called in a build that has no module to ask about. */
  constructor(files: () => Iterable<ShippedFile>) {
    this.#files = files;
  }

  /** The name of a file that holds a hash of these bytes, in hexadecimal or base64. */
  holderOf(bytes: Uint8Array): string | undefined {
    this.#holders ??= this.#index();
    const digests = ALGORITHMS.map((algorithm) => createHash(algorithm).update(bytes).digest());
    const keys = digests.flatMap((digest) => [digest.toString('hex'), ...keysIn(digest.toString('base64'))]);
    return keys.map((key) => this.#holders?.get(key)).find((holder) => holder !== undefined);
  }

  #index(): Map<string, string> {
    const holders = new Map<string, string>();
    for (const [name, content] of this.#files()) {
      if (typeof content !== 'string' && !isText(content)) continue;
      const text = typeof content === 'string' ? content : Buffer.from(content).toString('latin1');
      for (const key of keysIn(text)) if (!holders.has(key)) holders.set(key, name);
    }
    return holders;
  }
}
