/** Imports and calls for any module, so that it can be run before and after without a host of its own. */
import { decodeModule } from '#src/wasm/decode-module.js';
import { encodeBody } from '#src/wasm/encode-code.js';
import { encodeModule } from '#src/wasm/encode-module.js';
import { constInstr, type Instr, plain, zeroBits } from '#src/wasm/instr.js';
import { functionType, importCount } from '#src/wasm/module.js';
import { O, op } from '#src/wasm/ops.js';
import { I32, I64, isNullable, isRef, V128, type ValType } from '#src/wasm/types.js';
import type { Call } from './host.js';

const some = (type: ValType, value: number): Instr => constInstr(type, type === I32 ? value : zeroBits(type));

/** A reference that is not null is taken to be an external one, as imported strings are. */
const initializer = (type: ValType): Instr[] =>
  isNullable(type) ? [some(type, 2)] : [some(I32, 2), plain(op('ref.i31')), plain(op('extern.convert_any'))];

/**
 * A module that exports something for each import, by its place in the list. No two functions give the same `i32`, and
 * each has a subtype of its declared type where the module names one.
 */
export function providerFor(bytes: Uint8Array): Uint8Array {
  const module = decodeModule(bytes);
  const { types, imports } = module;
  const imported = <Item>(items: Item[], kind): Item[] => items.slice(0, importCount(module, kind));
  const functions = imported(module.functions, 'func').map((type) =>
    Math.max(
      type,
      types.findIndex(({ supertypes }) => supertypes[0] === type),
    ),
  );
  return encodeModule({
    ...module,
    imports: [],
    exports: imports.map(({ kind, index }, at) => ({ name: `${at}`, kind, index })),
    functions,
    bodies: functions.map((type, at) =>
      encodeBody({ locals: [], code: [...types[type].results.map((each) => some(each, 7 * at + 3)), plain(O.end)] }),
    ),
    tables: imported(module.tables, 'table'),
    memories: imported(module.memories, 'memory'),
    tags: imported(module.tags, 'tag'),
    globals: imported(module.globals, 'global').map((each) => ({
      ...each,
      init: [...initializer(each.type), plain(O.end)],
    })),
    start: undefined,
    elements: [],
    data: [],
    hasDataCount: false,
    customSections: [],
  });
}

/** Each exported function, with a few small arguments. */
export function callsFor(bytes: Uint8Array): Call[] {
  const module = decodeModule(bytes);
  const argument = (type: ValType, value: number) => (isRef(type) ? null : type === I64 ? BigInt(value) : value);
  return [0, 1, 3].flatMap((value) =>
    module.exports
      .filter(({ kind, index }) => kind === 'func' && !functionType(module, index).params.includes(V128))
      .map(({ name, index }) => ({
        name,
        args: functionType(module, index).params.map((type) => argument(type, value)),
      })),
  );
}
