/** Generated code as a tree, so that the shrinker can cut it without breaking it. */
import { constInstr, type Instr, instr, plain, zeroBits } from '#src/wasm/instr.js';
import { O, type Op, op } from '#src/wasm/ops.js';
import type { ValType } from '#src/wasm/types.js';

/**
 * Code that takes nothing from the stack and leaves `results`. Any other such code may stand in for it, so whatever
 * must stay, such as the counter that ends a loop, is written as bare instructions.
 */
export interface Tree {
  results: readonly ValType[];
  parts: Part[];
}

/** The instruction that opens a construct, or none for the body itself. Branches point at this object. */
export interface Label {
  opener: Instr | undefined;
  carries: readonly ValType[];
}

/** An instruction that names labels. `encode` is given their depths. */
interface Jump {
  targets: Label[];
  encode: (depths: number[]) => Instr;
  /** For `delegate`, whose depth is counted from outside the construct that it closes. */
  closes?: boolean;
}

export type Part = Instr | Tree | Label | Jump;

export const END = plain(O.end);
export const named = (name: string, index = 0, second = 0): Instr => instr(op(name), index, second);
export const get = (local: number): Instr => instr(O.localGet, local);
export const set = (local: number): Instr => instr(O.localSet, local);
export const tee = (local: number): Instr => instr(O.localTee, local);
export const i32 = (value: number): Instr => instr(O.i32Const, 0, 0, value | 0);
export const zero = (type: ValType): Instr => constInstr(type, zeroBits(type));

export const tree = (results: readonly ValType[], ...parts: Part[]): Tree => ({ results, parts });
export const value = (type: ValType, ...parts: Part[]): Tree => tree([type], ...parts);
export const effect = (...parts: Part[]): Tree => tree([], ...parts);

/** The last target of a `br_table` is its default. */
export function jump(how: Op, ...targets: Label[]): Jump {
  return { targets, encode: (depths) => instr(how, depths[depths.length - 1], 0, 0, 0, depths.slice(0, -1)) };
}

export function isTree(part: Part): part is Tree {
  return 'parts' in part;
}

/** The trees below `root`, outer ones first. */
export function descendants(root: Tree): Tree[] {
  return root.parts.filter(isTree).flatMap((child) => [child, ...descendants(child)]);
}

/** A branch whose label is not around it gets a depth that is out of range, so the code does not validate. */
export function flatten(root: Tree, outermost: Label): Instr[] {
  const code: Instr[] = [];
  const open = [outermost];
  const visit = (part: Part): void => {
    if (isTree(part)) part.parts.forEach(visit);
    else if ('opener' in part) {
      if (part.opener) code.push(part.opener);
      open.push(part);
    } else if ('targets' in part) {
      if (part.closes) open.pop();
      code.push(part.encode(part.targets.map((target) => open.length - 1 - open.lastIndexOf(target))));
    } else {
      if (part.op === O.end) open.pop();
      code.push(part);
    }
  };
  visit(root);
  return [...code, END];
}
