import { targetOf } from '../wasm/gc.js';
import { O } from '../wasm/ops.js';
import { F32, F64, typeName, V128, VOID } from '../wasm/types.js';
import { reversePostorder } from './dominators.js';
import { type Block, type Edge, EXCEPTION, type Func, Ir, type Value } from './ir.js';

function constantText({ type, op, instr: { constant } }: Value): string {
  if (op.immediate === 'heaptype') return 'null';
  const view = new DataView(new ArrayBuffer(8));
  if (type === V128) return `0x${constant.toString(16).padStart(32, '0')}`;
  if (type !== F32 && type !== F64) return String(constant);
  if (type === F32) view.setInt32(0, constant as number);
  else view.setBigInt64(0, constant as bigint);
  const float = type === F32 ? view.getFloat32(0) : view.getFloat64(0);
  return Object.is(float, -0) ? '-0' : String(float);
}

function operand(value: Value): string {
  return value.isConstant ? constantText(value) : `v${value.id}`;
}

function immediates({ op, instr }: Value): string[] {
  if (op === Ir.switch) return [`[${instr.list.join(' ')}] default=${instr.index}`];
  if (op === Ir.received) return [instr.index === EXCEPTION ? 'exception' : `#${instr.index}`];
  if (op === O.rethrow) return [];
  if (op.immediate === 'heaptype') return [typeName(targetOf(instr))];
  if (op === Ir.result || op.immediate === 'index') return [`#${instr.index}`];
  if (op.immediate === 'pair') return [`#${instr.index}`, `#${instr.second}`];
  if (op.immediate === 'v128') return [`0x${instr.constant.toString(16)}`];
  return [
    ...(op.width && instr.index ? [`#${instr.index}`] : []),
    ...(op.width && instr.constant ? [`offset=${instr.constant}`] : []),
    ...(op.immediate.endsWith('lane') ? [`lane=${instr.lane}`] : []),
  ];
}

function target({ to, slot }: Edge): string {
  const args = to.phis.map((phi) => operand(phi.args[slot]));
  return `b${to.id}${args.length > 0 ? `(${args.join(', ')})` : ''}`;
}

export function printValue(value: Value): string {
  const operands = value.args.map(operand);
  if (value === value.block?.terminator) operands.push(...value.block.succs.map(target));
  const text = [value.op.name, ...immediates(value), operands.join(', ')].join(' ').trimEnd();
  return value.type === VOID && value.users.length === 0 ? text : `v${value.id} = ${text}`;
}

function printBlock(block: Block, params: readonly Value[]): string[] {
  const list = params.map((param) => `v${param.id}: ${typeName(param.type)}`).join(', ');
  const body = [...block.instructions(), block.terminator].map((value) => `  ${printValue(value)}`);
  const clause = block.handler && ` catches ${block.handler.tag === undefined ? 'all' : `#${block.handler.tag}`}`;
  return [`b${block.id}${list && `(${list})`}${clause ?? ''}:`, ...body];
}

/** The function as text, with phis shown as block parameters. */
export function printFunc(func: Func): string {
  return reversePostorder(func)
    .flatMap((block) => printBlock(block, block === func.entry ? func.params : block.phis))
    .join('\n');
}
