import { loadBinaryen, withModule } from './load.js';

/** Assembles our own routines from the text format. */
export async function assemble(text: string): Promise<Uint8Array> {
  const binaryen = await loadBinaryen();
  return withModule(
    () => binaryen.parseText(text),
    (module) => module.emitBinary(),
  );
}
