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
    for (let isFirst = true; !reader.done; isFirst = false) {
      yield { offset: body.byteOffset - file.byteOffset + reader.at, isFirst, ...readInstr(reader) };
    }
  }
}

const canFail = ({ op }) => (op.effects & (Effect.traps | Effect.throws)) !== 0;

/** A source map that puts each instruction that can fail on a line of its own: its offset. Others have no position. */
export function mapOfOffsets(file: Uint8Array): string {
  const segments = [...instructionsOf(file)].map((each) =>
    // A branch on a reference may become a test and a cast.
    canFail(each) || each.op.name.startsWith('br_on') ? [each.offset, 0, each.offset - 1, 0] : [each.offset],
  );
  return JSON.stringify({ version: 3, sources: ['input'], names: [], mappings: encode([segments]) });
}

/** The instructions that can fail and have no position. */
export function failuresWithoutPosition(file: Uint8Array, sourceMap: string) {
  const lineAt = lineFinder(sourceMap);
  const code = [...instructionsOf(file)];
  // Validation wants an `unreachable` after a call that never returns, after a loop that never ends, and as the body of
  // a function that nothing can call. It wants a null check of a local that it cannot see to be set. None ever traps.
  const isFiller = (at: number) => {
    const { op, isFirst } = code[at];
    if (op === O.refAsNonNull) return code[at - 1].op.space === 'local';
    const follows = (back: number) => code[at - back].op;
    return op === O.unreachable && (isFirst || follows(1) === O.call || (follows(1) === O.end && follows(2).ends));
  };
  const checked = code.filter((each, at) => canFail(each) && !isFiller(at));
  const lost = checked.filter(({ offset }) => !lineAt(offset)).map(({ op, offset }) => `${op.name} at ${offset}`);
  return { checked: checked.length, lost };
}
