/** Tells a module from a component, and names the files that people mistake for either. */
import { InputError } from '../support/errors.js';
import { checkFileSize } from '../wasm/limits.js';
import { MODULE_HEADER } from '../wasm/sections.js';

/** Patterns over the first bytes of a file, read as Latin-1. */
const LOOKALIKES: readonly (readonly [RegExp, string])[] = [
  [/^\s*(\(\s*(module|component)\b|\(;|;;)/, 'WebAssembly text (.wat); assemble it to a binary first'],
  [/^.\x8b/, 'gzip data; decompress it first'],
  [/^\(\xb5\/\xfd/, 'Zstandard data; decompress it first'],
  [/^\s*<(!doctype html|html|head|body|!--)/i, 'HTML, perhaps an error page saved by a download'],
  [/^version https:\/\/git-lfs/, 'a Git LFS pointer; fetch the real file with `git lfs pull`'],
  [/^!<(arch|thin)>\n/, 'an archive of object files; link it first'],
  [/^\x7fELF/, 'a native (ELF) program'],
  [/^AGFzbQ/, 'base64 text; decode it first'],
];

const MAGIC = '\0asm';
const UTF8_BOM = /^\xef\xbb\xbf/;
const COMPONENT_HEADER = `${MAGIC}\x0d\0\x01\0`;

/** Whether a custom section of this name shows that the file is still to be linked. */
export function isObjectFileSection(name: string): boolean {
  return name === 'linking' || name.startsWith('reloc.');
}

export function sniff(bytes: Uint8Array): 'module' | 'component' {
  if (bytes.length === 0) throw new InputError('the file is empty');
  checkFileSize(bytes.length);
  const start = Buffer.from(bytes.subarray(0, 1024)).toString('latin1');
  if (!MAGIC.startsWith(start.slice(0, MAGIC.length))) {
    const lookalike = LOOKALIKES.find(([pattern]) => pattern.test(start.replace(UTF8_BOM, '')));
    throw new InputError(lookalike ? `not a WebAssembly binary: it is ${lookalike[1]}` : 'not a WebAssembly file');
  }
  if (bytes.length < MODULE_HEADER.length) throw new InputError('truncated WebAssembly: the header is incomplete');
  return start.startsWith(COMPONENT_HEADER) ? 'component' : 'module';
}
