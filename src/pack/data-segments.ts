/**
 * Cuts the initial memory into data segments. A fresh memory is all zeros, so a run of zeros may be written or skipped.
 * Skipping costs a segment header, which is a few bytes that do not compress; writing costs raw bytes that do.
 *
 *   (data (i32.const 16) "ab") (data (i32.const 21) "c\00")   →   (data (i32.const 16) "ab\00\00\00c")
 */
import { instr, plain } from '../wasm/instr.js';
import { type DataSegment, importCount, type Module, PAGE_BYTES } from '../wasm/module.js';
import { NameKind, withNames } from '../wasm/names.js';
import { O } from '../wasm/ops.js';
import { signedSize, unsignedSize } from '../wasm/writer.js';

/** Engines refuse a module with more. */
const MAX_SEGMENTS = 100_000;
/** Longer runs of zeros would only slow the start of the program. */
const MAX_GAP = 1024;
/** Up to this many zeros are never longer than a header. */
const MIN_GAP = 5;

interface Piece {
  start: number;
  bytes: Uint8Array;
}

const endOf = ({ start, bytes }: Piece): number => start + bytes.length;
/** The flags, `i32.const`, the address, `end` and the length. */
const headerSize = ({ start, bytes }: Piece): number => 3 + signedSize(start | 0) + unsignedSize(bytes.length);

/** The segments by address, if all that they do is to fill in a fresh memory. */
function initialContent(module: Module): Piece[] | undefined {
  if (importCount(module, 'memory') > 0) return undefined;
  const pieces: Piece[] = [];
  for (const { memory, offset, bytes } of module.data) {
    if (memory !== 0 || offset?.length !== 2 || offset[0].op !== O.i32Const) return undefined;
    pieces.push({ start: Number(offset[0].constant) >>> 0, bytes });
  }
  pieces.sort((a, b) => a.start - b.start);
  const fits = (piece: Piece, at: number): boolean =>
    endOf(piece) <= (pieces[at + 1]?.start ?? Number(module.memories[0].min) * PAGE_BYTES);
  return pieces.every(fits) ? pieces : undefined;
}

function withoutZeroRuns({ start, bytes }: Piece): Piece[] {
  const pieces: Piece[] = [];
  for (let from = 0; from < bytes.length; from++) {
    if (bytes[from] === 0) continue;
    let last = from;
    for (let at = from; at < bytes.length && at <= last + MIN_GAP + 1; at++) if (bytes[at] !== 0) last = at;
    pieces.push({ start: start + from, bytes: bytes.subarray(from, last + 1) });
    from = last;
  }
  return pieces;
}

function segmentOf(pieces: readonly Piece[]): DataSegment {
  const [{ start }] = pieces;
  const bytes = new Uint8Array(endOf(pieces[pieces.length - 1]) - start);
  for (const piece of pieces) bytes.set(piece.bytes, piece.start - start);
  return { mode: 'active', memory: 0, offset: [instr(O.i32Const, 0, 0, start | 0), plain(O.end)], bytes };
}

const sizeOf = (pieces: readonly Piece[]): number =>
  pieces.reduce((sum, piece) => sum + headerSize(piece) + piece.bytes.length, 0);

/**
 * Takes the least raw size, and then fills the shortest gaps while the segments grow by at most `growth` bytes from
 * their present size. No instruction may name a data segment.
 */
export function recutData<Whole extends Module>(module: Whole, growth: number): Whole {
  const content = initialContent(module);
  if (!content) return module;
  const pieces = content.flatMap(withoutZeroRuns);
  const gaps = pieces.slice(1).map((piece, at) => {
    const length = piece.start - endOf(pieces[at]);
    return { before: piece, length, cost: length - headerSize(piece) };
  });
  let room = growth + sizeOf(content) - sizeOf(pieces);
  const joined = new Set<Piece>();
  for (const { before, length, cost } of gaps.sort((a, b) => a.cost - b.cost)) {
    if (cost > 0 && (cost > room || length > MAX_GAP) && pieces.length - joined.size <= MAX_SEGMENTS) break;
    joined.add(before);
    room -= cost;
  }
  const groups: Piece[][] = [];
  for (const piece of pieces) {
    if (joined.has(piece)) groups[groups.length - 1].push(piece);
    else groups.push([piece]);
  }
  return withNames({ ...module, data: groups.map(segmentOf) }, ({ direct }) => direct.delete(NameKind.data));
}
