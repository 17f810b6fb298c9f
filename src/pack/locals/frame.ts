/** One function as a colouring problem: its webs, and the local indices that they may take. */
import { ONE_BYTE_INDICES } from '../../flow/assign-locals.js';
import { findInterference } from '../../flow/interference.js';
import type { Lists } from '../../flow/lists.js';
import { findWebs, type Webs } from '../../flow/webs.js';
import { type Body, instr } from '../../wasm/instr.js';
import { I32, type Signature, type ValType } from '../../wasm/types.js';
import { T } from '../tune.js';

export interface Frame {
  body: Body;
  webs: Webs;
  neighbours: Lists;
  /** The type of each index, parameters included. Some are spare. */
  slots: ValType[];
  /** The index of each web. */
  indices: Int32Array;
}

/** Groups the declared locals by type, with spare ones in each group. Gives the new index of each old one. */
function layOut(params: readonly ValType[], locals: readonly ValType[]): { slots: ValType[]; moved: number[] } {
  const slots = [...params];
  const moved = [...params.keys()];
  for (const type of [...new Set(locals)].sort((a, b) => (T.rev ? a - b : b - a))) {
    const first = slots.length;
    locals.forEach((each, local) => {
      if (each === type) moved[params.length + local] = slots.push(type) - 1;
    });
    let end =
      slots.length +
      (type === I32 ? (T.spare ?? 5) : (T.spare2 ?? 2)) +
      Math.floor((slots.length - first) * (T.sparef ?? 0));
    if (type === I32) end = Math.max(end, T.minslots ?? 8);
    end = Math.ceil(end / (T.quant ?? 4)) * (T.quant ?? 4);
    while (slots.length < end) slots.push(type);
  }
  if (slots.length <= ONE_BYTE_INDICES) return { slots, moved };
  const unchanged = [...params, ...locals];
  return { slots: unchanged, moved: [...unchanged.keys()] };
}

/** Undefined if the function is too large to analyse. */
export function frameOf(body: Body, signature: Signature): Frame | undefined {
  const webs = findWebs(body, signature);
  const neighbours = webs && findInterference(body.code, webs, false);
  if (!webs || !neighbours) return undefined;
  const { slots, moved } = layOut(signature.params, body.locals);
  const indices = Int32Array.from(webs.types.keys());
  webs.webAt.forEach((web, at) => {
    if (web >= 0) indices[web] = moved[body.code[at].index];
  });
  return { body, webs, neighbours, slots, indices };
}

/** The function with its present indices. Spare locals at the end, and whole declarations of them, are left out. */
export function bodyOf({ body, webs, slots, indices }: Frame): Body {
  const count = indices.reduce((most, index) => Math.max(most, index + 1), T.full ? Math.min(slots.length, T.full) : 0);
  return {
    locals: slots.slice(webs.paramCount, count),
    code: body.code.map((each, at) => (webs.webAt[at] < 0 ? each : instr(each.op, indices[webs.webAt[at]]))),
  };
}
