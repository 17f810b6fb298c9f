/** Bytes to instructions. */
import { InputError } from '../support/errors.js';
import { type Body, type Instr, instr, plain } from './instr.js';
import { LIMITS } from './limits.js';
import { isPrefix, O, OPS, type Op, opByCode } from './ops.js';
import { Proposal, proposalOfOpcode } from './proposals.js';
import { Reader } from './reader.js';
import { type BlockType, refType, type ValType, VOID } from './types.js';

const MEMARG_HAS_MEMORY = 0x40;
const MEMARG_HAS_ORDERING = 0x10;
const MEMARG_IS_OF_ARRAY = 0x20;

function readOp(reader: Reader): Op {
  const byte = reader.byte();
  const found = opByCode(0, byte);
  if (found) return found;
  const what = `opcode 0x${byte.toString(16)}`;
  if (isPrefix(byte)) {
    const code = reader.u32();
    return opByCode(byte, code) ?? reader.unknown(proposalOfOpcode(byte, code) ?? `${what} ${code}`);
  }
  return reader.refuse(what, proposalOfOpcode(0, byte));
}

function readBlockType(reader: Reader): BlockType {
  const byte = reader.peek();
  if (byte === VOID) return reader.byte();
  if (byte > VOID && byte < 0x80) return reader.valType();
  const index = reader.s33();
  if (index < 0 || index > LIMITS.types) reader.fail('a block type is out of range');
  return ~index;
}

/** Proposals give a meaning to bits that are otherwise part of an alignment that is far too large. */
function refuseProposedAccess(reader: Reader, op: Op, flags: number): void {
  if (2 ** (flags & 0x0f) > op.width) return;
  if (op.feature === 'threads') reader.unknown(Proposal.acquireRelease);
  if (flags & MEMARG_IS_OF_ARRAY) reader.unknown(Proposal.multibyteArrays);
}

function readMemarg(reader: Reader, op: Op): Instr {
  const flags = reader.u32();
  if (flags >= 2 * MEMARG_HAS_MEMORY) reader.fail('an alignment is out of range');
  if (flags & (MEMARG_HAS_ORDERING | MEMARG_IS_OF_ARRAY)) refuseProposedAccess(reader, op, flags);
  const memory = flags & MEMARG_HAS_MEMORY ? reader.u32() : 0;
  const offset = reader.u64();
  return instr(op, memory, flags & ~MEMARG_HAS_MEMORY, offset, op.immediate === 'memarg-lane' ? reader.byte() : 0);
}

function readCatch(reader: Reader): number[] {
  const kind = reader.byte();
  if (kind > 3) reader.fail('unknown kind of catch clause');
  return [kind, kind < 2 ? reader.u32() : 0, reader.u32()];
}

function readCast(reader: Reader, op: Op): Instr {
  const flags = reader.byte();
  if (flags > 3) reader.fail('unknown cast flags');
  const label = reader.u32();
  const types = [refType(reader.heapType(), (flags & 1) !== 0), refType(reader.heapType(), (flags & 2) !== 0)];
  return instr(op, label, 0, 0, 0, types);
}

function readAnyInstr(reader: Reader): Instr {
  const op = readOp(reader);
  switch (op.immediate) {
    case 'none':
      return plain(op);
    case 'index':
      return instr(op, reader.u32());
    case 'i32':
      return instr(op, 0, 0, reader.s32());
    case 'memarg':
    case 'memarg-lane':
      return readMemarg(reader, op);
    case 'blocktype':
      return instr(op, readBlockType(reader));
    case 'pair':
      return instr(op, reader.u32(), reader.u32());
    case 'i64':
      return instr(op, 0, 0, reader.s64());
    case 'f32':
      return instr(op, 0, 0, reader.fixed32());
    case 'f64':
      return instr(op, 0, 0, BigInt.asIntN(64, reader.fixed(2)));
    case 'v128':
      return instr(op, 0, 0, reader.fixed(4));
    case 'lane':
      return instr(op, 0, 0, 0, reader.byte());
    case 'labels': {
      const labels = reader.vector(() => reader.u32());
      return instr(op, reader.u32(), 0, 0, 0, labels);
    }
    case 'valtypes': {
      const types = reader.vector(() => reader.valType());
      return instr(op, 0, 0, 0, 0, types);
    }
    case 'catches':
      return instr(op, readBlockType(reader), 0, 0, 0, reader.vector(() => readCatch(reader)).flat());
    case 'heaptype':
      return instr(op, reader.heapType());
    case 'cast':
      return readCast(reader, op);
    case 'zero':
      return reader.byte() === 0 ? plain(op) : reader.unknown(Proposal.acquireRelease);
  }
}

const SHORTEST_FORMS: Partial<Record<Op['immediate'], number>> = {
  none: 1,
  index: 2,
  blocktype: 2,
  i32: 2,
  i64: 2,
  memarg: 3,
};
/** By opcode: the bytes of its shortest form, or 0 if that is seldom used. */
const shortLengths = new Uint8Array(0x100);
for (const { prefix, code, immediate } of OPS) if (prefix === 0) shortLengths[code] = SHORTEST_FORMS[immediate] ?? 0;
/** By opcode, alignment and last byte. */
const shortInstrs = new Array<Instr | undefined>(0x100 << 9);

/** Most instructions have their shortest form. Each of those is decoded once and shared, which spares the collector. */
export function readInstr(reader: Reader): Instr {
  const { bytes, at } = reader;
  if (at + 3 > reader.end) return readAnyInstr(reader);
  const length = shortLengths[bytes[at]];
  const last = length > 1 ? bytes[at + length - 1] : 0;
  const alignment = length > 2 ? bytes[at + 1] : 0;
  if (length === 0 || last >= 0x80 || alignment > 3) return readAnyInstr(reader);
  const key = (bytes[at] << 9) | (alignment << 7) | last;
  const known = shortInstrs[key];
  if (known) {
    reader.at += length;
    return known;
  }
  const decoded = readAnyInstr(reader);
  if (reader.at === at + length) shortInstrs[key] = decoded;
  return decoded;
}

/** Reads up to and including the `end` that closes the expression. */
export function readExpression(reader: Reader): Instr[] {
  const code: Instr[] = [];
  for (let depth = 1; depth > 0; ) {
    const next = readInstr(reader);
    code.push(next);
    if (next.op === O.end || next.op === O.delegate) depth--;
    else if (next.op.opens && ++depth > LIMITS.nesting) {
      throw new InputError(`a function nests blocks deeper than the limit of ${LIMITS.nesting}`);
    }
  }
  return code;
}

export function readLocals(reader: Reader): ValType[] {
  const locals: ValType[] = [];
  for (let runs = reader.u32(); runs > 0; runs--) {
    const total = locals.length + reader.u32();
    if (total > LIMITS.locals) throw new InputError(`a function has more locals than the limit of ${LIMITS.locals}`);
    const type = reader.valType();
    while (locals.length < total) locals.push(type);
  }
  return locals;
}

/** Decodes a function body, given without its length prefix. */
export function decodeBody(bytes: Uint8Array): Body {
  const reader = new Reader(bytes);
  const body = { locals: readLocals(reader), code: readExpression(reader) };
  if (!reader.done) reader.fail('a function goes on after its end');
  return body;
}
