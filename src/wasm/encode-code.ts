/** Instructions to bytes. */
import type { Body, Instr } from './instr.js';
import { type BlockType, heapOf, isNullable, type ValType } from './types.js';
import { signedSize, unsignedSize, Writer } from './writer.js';

function writeBlockType(writer: Writer, type: BlockType): void {
  if (type < 0) writer.s32(~type);
  else writer.valType(type);
}

function writeCatches(writer: Writer, clauses: readonly number[]): void {
  writer.u32(clauses.length / 3);
  for (let at = 0; at < clauses.length; at += 3) {
    writer.byte(clauses[at]);
    if (clauses[at] < 2) writer.u32(clauses[at + 1]);
    writer.u32(clauses[at + 2]);
  }
}

/** No closure is used here, since V8 would then allocate a context on every call. */
export function writeInstr(writer: Writer, { op, index, second, lane, constant, list }: Instr): void {
  if (op.prefix === 0) {
    writer.byte(op.code);
  } else {
    writer.byte(op.prefix);
    writer.u32(op.code);
  }
  switch (op.immediate) {
    case 'none':
      break;
    case 'index':
      writer.u32(index);
      break;
    case 'i32':
      writer.s32(constant as number);
      break;
    case 'memarg':
    case 'memarg-lane':
      writer.byte(index === 0 ? second : second | 0x40);
      if (index !== 0) writer.u32(index);
      writer.u64(constant);
      if (op.immediate === 'memarg-lane') writer.byte(lane);
      break;
    case 'blocktype':
      writeBlockType(writer, index);
      break;
    case 'pair':
      writer.u32(index);
      writer.u32(second);
      break;
    case 'i64':
      writer.s64(constant as bigint);
      break;
    case 'f32':
      writer.fixed32(constant as number);
      break;
    case 'f64':
    case 'v128':
      writer.fixed(constant as bigint, op.immediate === 'f64' ? 2 : 4);
      break;
    case 'lane':
    case 'zero':
      writer.byte(lane);
      break;
    case 'labels':
      writer.u32(list.length);
      for (const label of list) writer.u32(label);
      writer.u32(index);
      break;
    case 'valtypes':
      writer.u32(list.length);
      for (const type of list) writer.valType(type);
      break;
    case 'catches':
      writeBlockType(writer, index);
      writeCatches(writer, list);
      break;
    case 'heaptype':
      writer.s32(index);
      break;
    case 'cast':
      writer.byte(Number(isNullable(list[0])) | (Number(isNullable(list[1])) << 1));
      writer.u32(index);
      for (const type of list) writer.s32(heapOf(type));
      break;
  }
}

export function writeExpression(writer: Writer, code: readonly Instr[]): void {
  for (let at = 0; at < code.length; at++) writeInstr(writer, code[at]);
}

function writeLocals(writer: Writer, locals: readonly ValType[]): void {
  const runs: { type: ValType; count: number }[] = [];
  for (const type of locals) {
    const last = runs.at(-1);
    if (last?.type === type) last.count++;
    else runs.push({ type, count: 1 });
  }
  writer.vector(runs, ({ type, count }) => {
    writer.u32(count);
    writer.valType(type);
  });
}

const scratch = new Writer();

/** Encodes a function body, without its length prefix. */
export function encodeBody(body: Body): Uint8Array {
  scratch.length = 0;
  writeLocals(scratch, body.locals);
  writeExpression(scratch, body.code);
  return scratch.finish();
}

export function instrSize(each: Instr): number {
  const { op } = each;
  if (op.immediate === 'none') return op.size;
  if (op.immediate === 'index') return op.size + unsignedSize(each.index);
  if (op.immediate === 'i32' || op.immediate === 'i64') return op.size + signedSize(each.constant);
  if (op.immediate === 'memarg' && each.index === 0) return op.size + 1 + unsignedSize(each.constant);
  scratch.length = 0;
  writeInstr(scratch, each);
  return scratch.length;
}
