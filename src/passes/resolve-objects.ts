/**
 * Uses what an object or function is known to be: reads of its immutable fields and of its length become values, and a
 * `call_ref` of it becomes a call. Other accesses name the highest type that has their field, so that accesses to one
 * field look alike.
 *
 *   global $vtable = struct.new(ref.func $area);  call_ref(struct.get 0 (global.get $vtable))   →   call $area
 */
import { type Initializer, initializerOf } from '../analysis/initializers.js';
import { uncast } from '../analysis/references.js';
import type { Func, Value } from '../ir/ir.js';
import { resultType } from '../ir/typing.js';
import { accessedField } from '../wasm/gc.js';
import { type Instr, instr, withFields } from '../wasm/instr.js';
import { isNumberConstant, O } from '../wasm/ops.js';
import { heapOf, I32, unpacked } from '../wasm/types.js';
import { initialValue, replaceRead } from './fields.js';

function initializerAt({ module }: Func, object: Value): Initializer | undefined {
  return object.op === O.globalGet ? initializerOf(module, object.instr.index) : undefined;
}

/** An instruction of an initializer as a value before `anchor`, if it takes no operands and allocates nothing. */
function materialize(func: Func, what: Instr, anchor: Value): Value | undefined {
  const isConstant = what.op === O.refNull || isNumberConstant(what.op);
  if (!isConstant && what.op !== O.globalGet && what.op !== O.refFunc) return undefined;
  const type = resultType(func, what, []);
  return isConstant
    ? func.constant(type, what.constant)
    : func.insert(anchor, withFields(what, { origin: 0 }), type, []);
}

function immutableValue(func: Func, read: Value, field: number): Value | undefined {
  const object = uncast(read.args[0]);
  const made = initializerAt(func, object);
  const what = made?.instr ?? object.instr;
  if (what.op !== O.structNew && what.op !== O.structNewDefault && what.op !== O.arrayNewFixed) return undefined;
  // Behind a cast that always fails, the object may be of any other type.
  if (!func.types.matches(resultType(func, what, []), read.args[0].type)) return undefined;
  if (!made) return initialValue(func, object, field);
  if (what.op === O.structNewDefault) return func.constant(unpacked(func.module.types[what.index].fields[field].type));
  return made.operands[field] && materialize(func, made.operands[field].instr, read);
}

function resolveRead(func: Func, read: Value, field: number): boolean {
  const value = accessedField(read.instr, func.module).mutable ? undefined : immutableValue(func, read, field);
  if (value) replaceRead(func, read, value);
  return value !== undefined;
}

function resolveLength(func: Func, read: Value): boolean {
  const array = uncast(read.args[0]);
  const made = initializerAt(func, array)?.instr ?? array.instr;
  const isMadeHere = array.op.family === 'array.new' || array.op.family === 'array.new_default';
  const length = made.op === O.arrayNewFixed ? func.constant(I32, made.second) : isMadeHere && array.args.at(-1);
  if (!length || (length.block && length.users.length === 1)) return false;
  read.replaceUsesWith(length);
  read.remove();
  return true;
}

function resolveCall(func: Func, call: Value): boolean {
  const callee = uncast(call.args[call.args.length - 1]);
  const made = initializerAt(func, callee)?.instr ?? callee.instr;
  if (made.op !== O.refFunc || (call.op.ends && !func.features.has('tail-call'))) return false;
  if (!func.types.matches(resultType(func, made, []), call.args[call.args.length - 1].type)) return false;
  func.rewrite(call, instr(call.op.ends ? O.returnCall : O.call, made.index), call.args.slice(0, -1));
  return true;
}

/** An immutable field may have a narrower type in a subtype, and a read then keeps to the types that have that one. */
function nameHighestType(func: Func, access: Value): boolean {
  const { types } = func.module;
  const { index, second } = access.instr;
  let heap = heapOf(access.args[0].type) < 0 ? index : heapOf(access.args[0].type);
  const { type } = types[heap].fields[second];
  const hasField = (parent: number | undefined): parent is number => {
    const field = parent === undefined ? undefined : types[parent].fields[second];
    return field !== undefined && func.types.matches(field.type, type);
  };
  for (let [parent] = types[heap].supertypes; hasField(parent); [parent] = types[parent].supertypes) heap = parent;
  if (heap === index) return false;
  access.instr = withFields(access.instr, { index: heap });
  if (access.op === O.structSet) return false;
  const before = access.type;
  access.type = resultType(func, access.instr, access.args);
  return !func.types.matches(before, access.type);
}

function resolve(func: Func, value: Value): boolean {
  const { instr, args } = value;
  switch (value.op.family) {
    case 'struct.get':
      return resolveRead(func, value, instr.second) || nameHighestType(func, value);
    case 'struct.set':
      return nameHighestType(func, value);
    case 'array.get':
      return args[1].isConstant && resolveRead(func, value, args[1].instr.constant as number);
    case 'array.len':
      return resolveLength(func, value);
    case 'call_ref':
    case 'return_call_ref':
      return resolveCall(func, value);
    default:
      return false;
  }
}

export function resolveObjects(func: Func): boolean {
  if (!func.features.has('function-references')) return false;
  let changed = false;
  for (const block of func.blocks) {
    for (const value of [...block.instructions(), block.terminator]) changed = resolve(func, value) || changed;
  }
  return changed;
}
