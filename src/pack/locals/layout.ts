/** Lays out a function's locals: grouped by type, with spare ones that the search may use. */
import { ONE_BYTE_INDICES } from '../../stack/locals/assign-locals.js';
import { type Body, indexed } from '../../wasm/instr.js';
import { F32, I32, isRef, type Signature, V128, type ValType } from '../../wasm/types.js';

/** How many locals a function may declare beyond those that it needs. */
export type Spares = 'none' | 'few' | 'many';

/** A function with many can use the indices below this for an i32, whatever parameters it has. */
export const COMMON_SLOTS = 12;
const MANY = { i32s: 6, others: 2 };
const FEW = 2;
/** Each type starts at a multiple of this, so that it starts at the same index in many functions. */
const GROUP_ALIGNMENT = 4;
/** The last type's count is a multiple of this, so that many functions open with the same bytes. */
const COUNT_MULTIPLE = 8;
/** V8's baseline compiler clears up to this many bytes of locals with three stores, and sets up a loop for more. */
const QUICKLY_CLEARED_BYTES = 24;

const bytesOf = (type: ValType): number => (type === V128 ? 16 : type === I32 || type === F32 ? 4 : 8);
const roundUp = (count: number, multiple: number): number => Math.ceil(count / multiple) * multiple;

/** How many locals of a type of numbers to declare from index `start` on, where `needed` would do. */
function groupSize(type: ValType, start: number, needed: number, isLast: boolean): number {
  const least = type === I32 ? Math.max(COMMON_SLOTS - start, needed + MANY.i32s) : needed + MANY.others;
  return isLast
    ? roundUp(least, type === I32 ? COUNT_MULTIPLE : GROUP_ALIGNMENT)
    : roundUp(start + least, GROUP_ALIGNMENT) - start;
}

function fewSpareI32s(locals: readonly ValType[]): number {
  const room = QUICKLY_CLEARED_BYTES - locals.reduce((sum, type) => sum + bytesOf(type), 0);
  return room < 0 ? FEW : room / bytesOf(I32);
}

/** Gives the type of each index, parameters included, and the new index of each old one. */
export function layOut(
  locals: readonly ValType[],
  params: readonly ValType[],
  spares: Spares,
): { slots: ValType[]; moved: number[] } {
  const types = [...params, ...locals];
  const asGiven = { slots: types, moved: [...types.keys()] };
  if (spares === 'none' || types.length > ONE_BYTE_INDICES) return asGiven;
  const slots = [...params];
  const moved = [...types.keys()];
  const groups = [...new Set(locals)].sort((a, b) => b - a);
  for (const type of groups) {
    const start = slots.length;
    for (let local = params.length; local < types.length; local++)
      if (types[local] === type) moved[local] = slots.push(type) - 1;
    // References are of too many types for functions to agree on their places.
    if (isRef(type)) continue;
    const needed = slots.length - start;
    const size =
      spares === 'many'
        ? groupSize(type, start, needed, type === groups.at(-1))
        : needed + (type === I32 ? fewSpareI32s(locals) : 0);
    while (slots.length < start + size) slots.push(type);
  }
  return slots.length > ONE_BYTE_INDICES ? asGiven : { slots, moved };
}

export function withSpareLocals({ locals, code }: Body, { params }: Signature, spares: Spares): Body {
  const { slots, moved } = layOut(locals, params, spares);
  return {
    locals: slots.slice(params.length),
    code: code.map((each) => (each.op.space === 'local' ? indexed(each.op, moved[each.index]) : each)),
  };
}

/** Leaves out the locals after the last one in use, unless their round count is worth more than the time to clear them. */
export function withoutUnusedTail({ locals, code }: Body, { params }: Signature, spares: Spares): Body {
  const count = code.reduce((most, { op, index }) => (op.space === 'local' ? Math.max(most, index + 1) : most), 0);
  const used = Math.max(0, count - params.length);
  const keepsGroup = spares === 'many' && used > 0;
  return { locals: locals.slice(0, keepsGroup ? endOfGroup(locals, used - 1) : used), code };
}

function endOfGroup(locals: readonly ValType[], from: number): number {
  let end = from;
  while (locals[end] === locals[from]) end++;
  return end;
}
