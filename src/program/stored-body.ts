/**
 * A function body at rest: its encoding and its origins, as flat arrays in shared memory. A worker that is sent one
 * reads it where it lies, and what the worker stores comes back in the same way.
 */
import { readInstr, readLocals } from '../wasm/decode-code.js';
import { encodeBody } from '../wasm/encode-code.js';
import { type Body, type Instr, instr } from '../wasm/instr.js';
import { isNumberConstant, O, OPS } from '../wasm/ops.js';
import { Reader } from '../wasm/reader.js';

/** The origin of each instruction in turn. A body that is as it was read needs only its own offset in the input. */
export type Origins = Uint32Array | number;

export interface StoredBody {
  bytes: Uint8Array;
  origins: Origins;
}

const MARKERS = [O.block, O.loop, O.else, O.end, O.nop, O.drop];
/** By op id. The others are most of all code and can neither trap nor call, so they stay shared objects. */
const HAS_ORIGIN = OPS.map((op) => op.space !== 'local' && !isNumberConstant(op) && !MARKERS.includes(op));

export function loadBody({ bytes, origins }: StoredBody): Body {
  const reader = new Reader(bytes);
  const locals = readLocals(reader);
  const code: Instr[] = [];
  while (!reader.done) {
    const origin = typeof origins === 'number' ? origins + reader.at : origins[code.length];
    const each = readInstr(reader);
    const { op } = each;
    const isShared = origin === 0 || !HAS_ORIGIN[op.id];
    code.push(isShared ? each : instr(op, each.index, each.second, each.constant, each.lane, each.list, origin));
  }
  return { locals, code };
}

const SLAB_BYTES = 0x40000;
let slab = new SharedArrayBuffer(0);
let slabUsed = 0;

/** Bodies are cut from larger buffers, since a buffer for each would cost more than most bodies do. */
function allocate(length: number): [SharedArrayBuffer, number] {
  const aligned = Math.ceil(length / Uint32Array.BYTES_PER_ELEMENT) * Uint32Array.BYTES_PER_ELEMENT;
  if (slabUsed + aligned > slab.byteLength) {
    slab = new SharedArrayBuffer(Math.max(SLAB_BYTES, aligned));
    slabUsed = 0;
  }
  slabUsed += aligned;
  return [slab, slabUsed - aligned];
}

export function inSharedMemory(bytes: Uint8Array): Uint8Array {
  const shared = new Uint8Array(...allocate(bytes.length), bytes.length);
  shared.set(bytes);
  return shared;
}

function withOrigins({ code }: Body, origins: Uint32Array): Uint32Array {
  for (let at = 0; at < code.length; at++) origins[at] = code[at].origin;
  return origins;
}

export function storeBody(body: Body): StoredBody {
  const { length } = body.code;
  const origins = new Uint32Array(...allocate(length * Uint32Array.BYTES_PER_ELEMENT), length);
  return { bytes: inSharedMemory(encodeBody(body)), origins: withOrigins(body, origins) };
}

/** For a body that will soon be replaced, and would only take up room in a buffer that others keep alive. */
export function storeBriefly(body: Body): StoredBody {
  return { bytes: encodeBody(body), origins: withOrigins(body, new Uint32Array(body.code.length)) };
}
