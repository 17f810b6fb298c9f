/** A component refers to its core modules only through their imports and exports, so each can be optimized alone. */
import { InputError } from '../support/errors.js';
import { LIMITS } from '../wasm/limits.js';
import { Reader } from '../wasm/reader.js';
import { MODULE_HEADER, SectionId, splitSections } from '../wasm/sections.js';
import { Writer } from '../wasm/writer.js';
import { sniff } from './sniff.js';

export const CORE_MODULE_SECTION = 1;
export const COMPONENT_SECTION = 4;

type OptimizeOne = (core: Uint8Array) => Promise<Uint8Array>;
/** Whether a custom section of the component itself stays. */
type Keeps = (name: string, bytes: number) => boolean;

async function mapAtDepth(
  bytes: Uint8Array,
  optimizeOne: OptimizeOne,
  keeps: Keeps,
  depth: number,
): Promise<Uint8Array> {
  if (depth > LIMITS.componentNesting) {
    throw new InputError(`components nest deeper than the limit of ${LIMITS.componentNesting}`);
  }
  if (sniff(bytes) !== 'component') throw new InputError('malformed WebAssembly: expected a nested component');
  const writer = new Writer(bytes.length);
  writer.bytes(bytes.subarray(0, MODULE_HEADER.length));
  for (const { id, content, whole } of splitSections(bytes)) {
    if (id === CORE_MODULE_SECTION || id === COMPONENT_SECTION) {
      writer.byte(id);
      writer.sized(
        await (id === COMPONENT_SECTION ? mapAtDepth(content, optimizeOne, keeps, depth + 1) : optimizeOne(content)),
      );
    } else if (id !== SectionId.custom || keeps(new Reader(content).name(), whole.length)) {
      writer.bytes(whole);
    }
  }
  return writer.finish();
}

/** The component with each core module replaced, in nested components too. Other sections keep their bytes, or go. */
export function mapCoreModules(
  bytes: Uint8Array,
  optimizeOne: OptimizeOne,
  keeps: Keeps = () => true,
): Promise<Uint8Array> {
  return mapAtDepth(bytes, optimizeOne, keeps, 1);
}
