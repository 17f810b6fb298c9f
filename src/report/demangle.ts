/** Turns a symbol into the name that its author wrote. */
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import * as glue from 'gecko-profiler-demangle/index_bg.js';

const MANGLED = /^_{1,2}[ZR]/;
/** Binaryen writes the characters that the text format keeps out of names as `\28` and the like. */
const BINARYEN_ESCAPE = /\\(2[0289c]|3b|[57][bd])/g;
/** Rust's suffixes change from build to build while the function stays the same. */
const RUST_HASH = /::h[0-9a-f]{16}(\.llvm\.\d+|[._]\d+)?$|(?<=\w)\[[0-9a-f]{12,16}\](?=::)/g;

let started = false;

/** The package's own entry imports a `.wasm` file, which takes a bundler, so its two halves are joined here. */
function startDemangler(): void {
  const code = readFileSync(createRequire(import.meta.url).resolve('gecko-profiler-demangle/index_bg.wasm'));
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(code), { './index_bg.js': glue });
  glue.__wbg_set_wasm(exports);
  (exports.__wbindgen_start as () => void)();
  started = true;
}

function demangleSymbol(symbol: string): string {
  if (!started) startDemangler();
  const name = glue.demangle_any(symbol);
  // What it cannot read, such as `_Reset`, comes back without its first underscore.
  return symbol.endsWith(name) ? symbol : name;
}

export function demangle(symbol: string): string {
  const name = MANGLED.test(symbol) ? demangleSymbol(symbol) : symbol;
  return name
    .replace(BINARYEN_ESCAPE, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)))
    .replace(RUST_HASH, '');
}
