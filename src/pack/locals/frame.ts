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

/** Spare locals cost no bytes, and leave the search room to agree with other functions. */
const SPARE_I32S = 5;
const SPARE_OTHERS = 2;
/** Each type starts at a multiple of this, so that it starts at the same index in many functions. */
const GROUP_ALIGNMENT = 4;
/** Any function that declares an i32 can use the indices below this, whatever parameters it has. */
export const COMMON_SLOTS = 12;

/** Groups the locals in use by type, with spare ones in each group. Gives the new index of each old one. */
function layOut({ locals, code }: Body, params: readonly ValType[]): { slots: ValType[]; moved: number[] } {
  const types = [...params, ...locals];
  const used = ints(types.length);
  for (const { op, index } of code) if (op.space === 'local') used[index] = 1;
  const slots = [...params];
  const moved = [...types.keys()];
  const declared = moved.filter((local) => local >= params.length && used[local]);
  for (const type of [...new Set(declared.map((local) => types[local]))].sort((a, b) => b - a)) {
    for (const local of declared) if (types[local] === type) moved[local] = slots.push(type) - 1;
    const wanted =
      type === I32
        ? Math.max(X('cs', COMMON_SLOTS), slots.length + X('si', SPARE_I32S))
        : slots.length + (isRef(type) ? 0 : X('so', SPARE_OTHERS));
    while (slots.length < wanted || slots.length % (isRef(type) ? 1 : X('al', GROUP_ALIGNMENT)) !== 0)
      slots.push(type);
    if (slots.length > ONE_BYTE_INDICES) return { slots: types, moved: [...types.keys()] };
  }
  return { slots, moved };
}

/** Undefined if the function is too large to analyse. With `keepLayout`, every web starts at its present index. */
export function frameOf(body: Body, signature: Signature, keepLayout: boolean): Frame | undefined {
  const webs = findWebs(body, signature);
  const neighbours = webs && findInterference(body.code, webs, false);
  if (!webs || !neighbours) return undefined;
  const layout = keepLayout ? undefined : layOut(body, signature.params);
  const indices = ints(webs.types.length);
  for (let param = 0; param < webs.paramCount; param++) indices[param] = param;
  body.code.forEach(({ op, index }, at) => {
    if (op.space === 'local') indices[webs.webAt[at]] = layout?.moved[index] ?? index;
  });
  return { body, webs, neighbours, slots: layout?.slots ?? [...signature.params, ...body.locals], indices };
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

import { X } from '../../wasm/x.js';
