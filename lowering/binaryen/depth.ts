import type { Body } from '../../src/wasm/instr.js';
import type { Declarations } from '../../src/wasm/module.js';
import { O } from '../../src/wasm/ops.js';
import { signatureOf } from '../../src/wasm/signature.js';

/** Binaryen recurses on its trees, and overflows the stack at a few times this depth. */
export const MAX_DEPTH = 1500;

/** About how deep Binaryen recurses on a body. It walks a run of directly nested `block`s without recursion. */
function treeDepth({ code }: Body, module: Declarations): number {
  const operands: number[] = [];
  const outer: { depth: number; height: number }[] = [];
  let depth = 0;
  let deepest = 0;
  code.forEach((each, at) => {
    const { op } = each;
    if (op.opens) {
      outer.push({ depth, height: operands.length });
      if (op !== O.block || code[at - 1]?.op !== O.block) depth++;
    } else if (op === O.end || op === O.delegate) {
      const frame = outer.pop();
      depth = frame?.depth ?? 0;
      operands.length = Math.min(operands.length, frame?.height ?? 0);
    } else {
      const signature = signatureOf(each, module);
      let height = 1;
      for (let left = signature?.params.length ?? 0; left > 0; left--)
        height = Math.max(height, 1 + (operands.pop() ?? 0));
      for (let left = signature?.results.length ?? 0; left > 0; left--) operands.push(height);
      deepest = Math.max(deepest, depth + height);
    }
  });
  return deepest;
}

export function isTooDeep(body: Body, module: Declarations): boolean {
  return body.code.length > MAX_DEPTH && treeDepth(body, module) > MAX_DEPTH;
}
