/** Checks on any module, with or without debug information, that its instructions keep their origins. */
import { encode } from '@jridgewell/sourcemap-codec';
import { readInstr, readLocals } from '#src/wasm/decode-code.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { Effect } from '#src/wasm/effects.js';
import { O } from '#src/wasm/ops.js';
import { Reader } from '#src/wasm/reader.js';
import { lineFinder } from './traps.js';

function* instructionsOf(file: Uint8Array) {
  for (const body of decodeModule(file).bodies) {
    const reader = new Reader(body);
    readLocals(reader);
    while (!reader.done) yield { offset: body.byteOffset - file.byteOffset + reader.at, ...readInstr(reader) };
  }
}

const canFail = ({ op }) => (op.effects & (Effect.traps | Effect.throws)) !== 0;

/** A source map that puts each instruction that can fail on a line of its own: its offset. Others have no position. */
export function mapOfOffsets(file: Uint8Array): string {
  const segments = [...instructionsOf(file)].map((each) =>
    canFail(each) ? [each.offset, 0, each.offset - 1, 0] : [each.offset],
  );
  return JSON.stringify({ version: 3, sources: ['input'], names: [], mappings: encode([segments]) });
}

/** The instructions that can fail and have no position. */
export function failuresWithoutPosition(file: Uint8Array, sourceMap: string) {
  const lineAt = lineFinder(sourceMap);
  const code = [...instructionsOf(file)];
  // Validation wants an `unreachable` after a call that never returns, and after a loop that never ends.
  const isFiller = (at: number) =>
    code[at].op === O.unreachable &&
    (code[at - 1].op === O.call || (code[at - 1].op === O.end && code[at - 2].op.ends));
  const checked = code.filter((each, at) => canFail(each) && !isFiller(at));
  const lost = checked.filter(({ offset }) => !lineAt(offset)).map(({ op, offset }) => `${op.name} at ${offset}`);
  return { checked: checked.length, lost };
}
