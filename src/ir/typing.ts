/** The types that the IR's values take and give. An operand may be of any subtype of what its user takes. */
import { passedOnType } from '../wasm/gc.js';
import type { Instr } from '../wasm/instr.js';
import { O, VARYING } from '../wasm/ops.js';
import { signatureOf } from '../wasm/signature.js';
import {
  FUNCREF,
  heapOf,
  I32,
  isNullable,
  isRef,
  orNull,
  refType,
  type Signature,
  unpacked,
  type ValType,
  VOID,
} from '../wasm/types.js';
import { type Block, type Func, Ir, type Value } from './ir.js';

/** The narrowest type of the one result of an instruction. */
export function resultType(func: Func, what: Instr, args: readonly Pick<Value, 'type'>[]): ValType {
  if (what.op === O.select) return func.types.join(args[0].type, args[1].type);
  if (what.op === O.refFunc && !func.features.has('function-references')) return FUNCREF;
  const type = (signatureOf(what, func.module) as Signature).results[0];
  return type === VARYING ? passedOnType(what, args[0].type) : type;
}

/** The widest types that the operands may have, for the value to keep its own. */
export function operandTypes(func: Func, value: Value): readonly ValType[] {
  const { op, type, args } = value;
  if (op === Ir.phi) return (value.block as Block).preds.map(() => type);
  if (op === Ir.branch || op === Ir.switch) return [I32];
  if (op === Ir.result || op === O.rethrow) return [VOID];
  if (op === Ir.copy) return [type];
  if (op === O.return) return func.signature.results;
  if (op === O.select) return [type, type, I32];
  if (op === O.refAsNonNull) return [orNull(type)];
  if (op === O.refIsNull) return [refType(func.types.top(heapOf(args[0].type)), true)];
  const signature = signatureOf(value.instr, func.module);
  if (signature?.results[0] !== VARYING) return signature?.params ?? [];
  return [refType(heapOf(signature.params[0]), isNullable(type))];
}

/** The widest type that an operand may have. It is quick even for a phi or allocation with very many. */
export function operandType(func: Func, user: Value, position: number): ValType {
  if (user.op === Ir.phi) return user.type;
  if (user.op !== O.arrayNewFixed && user.op !== O.structNew) return operandTypes(func, user)[position];
  return unpacked(func.module.types[user.instr.index].fields[user.op === O.structNew ? position : 0].type);
}

/** The widest type that would do for all the users of a reference. */
export function neededType(func: Func, value: Value): ValType {
  let needed = refType(func.types.top(heapOf(value.type)), true);
  for (const [user, position] of value.uses()) needed = func.types.meet(needed, operandType(func, user, position));
  return needed;
}

function followsOperands({ op, type, instr }: Value, func: Func): boolean {
  if (!isRef(type)) return false;
  return op === Ir.phi || op === O.select || signatureOf(instr, func.module)?.results[0] === VARYING;
}

/**
 * Gives each phi, and each instruction that passes a reference on, the narrowest type that its operands allow. Types
 * start unknown and only widen, so a loop that carries one type is found to have it.
 */
export function narrowTypes(func: Func): boolean {
  const before = new Map<Value, ValType>();
  const note = (value: Value): unknown => followsOperands(value, func) && before.set(value, value.type);
  for (const block of func.blocks) {
    block.phis.forEach(note);
    for (let value = block.first; value.next; value = value.next) note(value);
  }
  const unknown = new Set(before.keys());
  const work = new Set(before.keys());
  for (const value of work) {
    work.delete(value);
    const sources = (value.op === O.select ? value.args.slice(0, 2) : value.args).filter((arg) => !unknown.has(arg));
    if (sources.length === 0) continue;
    const joined = sources.map(({ type }) => type).reduce((a, b) => func.types.join(a, b));
    const type = value.op === Ir.phi || value.op === O.select ? joined : passedOnType(value.instr, joined);
    if (!unknown.delete(value) && func.types.matches(type, value.type)) continue;
    value.type = type;
    for (const user of value.users) if (before.has(user)) work.add(user);
  }
  return [...before].some(([value, type]) => !func.types.matches(type, value.type));
}
