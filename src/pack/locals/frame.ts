/** One function as a colouring problem: its webs, and the local indices that they may take. */

import { findInterference } from '../../stack/flow/interference.js';
import { findWebs, type Webs } from '../../stack/flow/webs.js';
import { ONE_BYTE_INDICES } from '../../stack/locals/assign-locals.js';
import { ints } from '../../support/collections.js';
import type { Lists } from '../../support/lists.js';
import { type Body, indexed } from '../../wasm/instr.js';
import { I32, isRef, type Signature, type ValType } from '../../wasm/types.js';

export interface Frame {
  body: Body;
  webs: Webs;
  neighbours: Lists;
  /** The type of each index, parameters included. Some are spare. */
  slots: ValType[];
  /** The index of each web. */
  indices: Int32Array;
}

const SPARE_I32S = 5;
const SPARE_OTHERS = 2;
/** Each type starts at a multiple of this, so that it starts at the same index in many functions. */
const GROUP_ALIGNMENT = 4;
/** Any function that declares an i32 can use the indices below this, whatever parameters it has. */
export const COMMON_SLOTS = 12;

/** Groups the locals by type, with spare ones in each group of numbers. Gives the new index of each old one. */
export function layOut(locals: readonly ValType[], params: readonly ValType[]): { slots: ValType[]; moved: number[] } {
  const types = [...params, ...locals];
  const slots = [...params];
  const moved = [...types.keys()];
  if (types.length > ONE_BYTE_INDICES) return { slots: types, moved };
  for (const type of [...new Set(locals)].sort((a, b) => b - a)) {
    for (let local = params.length; local < types.length; local++)
      if (types[local] === type) moved[local] = slots.push(type) - 1;
    // References are of too many types for functions to agree on their places.
    if (isRef(type)) continue;
    const wanted = type === I32 ? Math.max(COMMON_SLOTS, slots.length + SPARE_I32S) : slots.length + SPARE_OTHERS;
    while (slots.length < wanted || slots.length % GROUP_ALIGNMENT !== 0) slots.push(type);
  }
  return slots.length > ONE_BYTE_INDICES ? { slots: types, moved: [...types.keys()] } : { slots, moved };
}

export function withSpareLocals({ locals, code }: Body, { params }: Signature): Body {
  const { slots, moved } = layOut(locals, params);
  return {
    locals: slots.slice(params.length),
    code: code.map((each) => (each.op.space === 'local' ? indexed(each.op, moved[each.index]) : each)),
  };
}

/** Undefined if the function is too large to analyse. Every web starts at its present index. */
export function frameOf(body: Body, signature: Signature): Frame | undefined {
  const webs = findWebs(body, signature);
  const neighbours = webs && findInterference(body.code, webs, false);
  if (!webs || !neighbours) return undefined;
  const indices = ints(webs.types.length);
  for (let param = 0; param < webs.paramCount; param++) indices[param] = param;
  body.code.forEach(({ op, index }, at) => {
    if (op.space === 'local') indices[webs.webAt[at]] = index;
  });
  return { body, webs, neighbours, slots: [...signature.params, ...body.locals], indices };
}

/** The function with its present indices, and with all its spare locals. */
export function bodyOf({ body, webs, slots, indices }: Frame): Body {
  return {
    locals: slots.slice(webs.paramCount),
    code: body.code.map((each, at) => (webs.webAt[at] < 0 ? each : indexed(each.op, indices[webs.webAt[at]]))),
  };
}

/** Leaves out the locals after the last one in use. */
export function withoutSpareLocals({ locals, code }: Body, { params }: Signature): Body {
  const count = code.reduce((most, { op, index }) => (op.space === 'local' ? Math.max(most, index + 1) : most), 0);
  return { locals: locals.slice(0, Math.max(0, count - params.length)), code };
}
