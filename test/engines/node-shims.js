/**
 * The few parts of Node that the workloads use, for an engine's bare shell. Files, hashes and deflate are asked of
 * `shell.ts` over standard input and output, so that a workload gives the same digest here as on Node.
 */
import { Buffer } from 'buffer/index.js';

function ask(name, ...args) {
  print(JSON.stringify([name, ...args]));
  return JSON.parse(readline());
}

const toBase64 = (data) => Buffer.from(data).toString('base64');
const fromBase64 = (text) => Buffer.from(text, 'base64');

export const readFileSync = (url) => fromBase64(ask('readFile', String(url)));
export const createRequire = (base) => (path) => JSON.parse(readFileSync(new URL(path, base)));
export const crc32 = (data) => ask('crc32', toBase64(data));
export const deflateSync = (data, options) => fromBase64(ask('deflate', toBase64(data), options ?? {}));

export function createHash(algorithm) {
  const parts = [];
  return {
    update(data) {
      parts.push(Buffer.from(data));
      return this;
    },
    digest(encoding) {
      const digest = fromBase64(ask('hash', algorithm, toBase64(Buffer.concat(parts))));
      return encoding ? digest.toString(encoding) : digest;
    },
  };
}

/** Runs a workload on a file, and sends back its digest or its error. */
export async function report(run, url) {
  try {
    print(JSON.stringify(['digest', await run(new Uint8Array(readFileSync(url)))]));
  } catch (error) {
    print(JSON.stringify(['error', `${error}\n${error.stack}`]));
  }
}

const ignore = () => {};

Object.assign(globalThis, {
  Buffer,
  self: globalThis,
  process: { env: {} },
  console: { log: ignore, warn: ignore, error: ignore },
  URL: class {
    constructor(path, base) {
      this.href = ask('resolve', path, String(base));
    }
    toString() {
      return this.href;
    }
  },
  TextDecoder: class {
    decode(bytes = []) {
      return Buffer.from(bytes).toString();
    }
  },
  ImageData: class {
    constructor(data, width, height) {
      Object.assign(this, { data, width, height });
    }
  },
});
