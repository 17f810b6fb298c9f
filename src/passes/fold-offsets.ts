/**
 * Uses what earlier accesses prove about an address. If `load offset=12 (p)` did not trap, then `p + 16` is within the
 * memory, which never shrinks. So `p + 8` cannot wrap and may become an offset, and a load below `p + 16` cannot trap.
 *
 *   load offset=12 (p); load (p + 8)   →   load offset=12 (p); load offset=8 (p)
 */

import { Dominators } from '../ir/dominators.js';
import type { Block, Func, Value } from '../ir/ir.js';
import { append } from '../support/collections.js';
import { Effect } from '../wasm/effects.js';
import { withFields } from '../wasm/instr.js';
import { PAGE_BYTES } from '../wasm/module.js';
import { O } from '../wasm/ops.js';
import { isPlainAccess, isStore, offsetOf } from './memory-access.js';

const ADDRESS_SPACE = 2 ** 32;
const LOW_MEMORY_BYTES = 1024;
/** More offsets that gain a byte would cost more than the add did. */
const MAX_LONGER_OFFSETS = 4;

/** For each address, how many bytes from it are known to be in bounds in the code that each access dominates. */
class ProvenBounds {
  private readonly proofs = new Map<Value, { block: Block; bytes: number }[]>();

  constructor(private readonly dominators: Dominators) {}

  /** Blocks must be asked about in preorder. */
  at(address: Value, block: Block): number {
    const proofs = this.proofs.get(address);
    if (!proofs) return 0;
    while (proofs.length > 0 && !this.dominators.dominates(proofs[proofs.length - 1].block, block)) proofs.pop();
    return proofs.at(-1)?.bytes ?? 0;
  }

  prove(address: Value, block: Block, bytes: number): void {
    if (bytes > this.at(address, block)) append(this.proofs, address, { block, bytes });
  }
}

interface Sum {
  base: Value;
  addend: number;
}

function splitSum(address: Value): Sum | undefined {
  if (address.op !== O.i32Add && address.op !== O.i32Sub) return undefined;
  const right = address.args[1];
  if (!right.isConstant) return undefined;
  const addend = right.instr.constant as number;
  return { base: address.args[0], addend: (address.op === O.i32Add ? addend : -addend) >>> 0 };
}

/** With `lowMemoryUnused`, no access is to the lowest addresses, which is where a small addend could wrap to. */
export function foldOffsets(func: Func, lowMemoryUnused = false): boolean {
  const dominators = new Dominators(func);
  const bounds = new ProvenBounds(dominators);
  const memoryLimit = Math.min(
    Number(func.module.memories[0]?.max ?? Number.POSITIVE_INFINITY) * PAGE_BYTES,
    ADDRESS_SPACE,
  );
  const foldable = new Map<Value, Value[]>();
  for (const block of dominators.preorder) {
    for (let access = block.first; access.next; access = access.next) {
      if (!isPlainAccess(access, func.module) || access.instr.index !== 0) continue;
      const address = access.args[0];
      const end = offsetOf(access) + access.op.width;
      if (end <= bounds.at(address, block) && !isStore(access)) access.effects &= ~Effect.traps;
      bounds.prove(address, block, end);
      const sum = splitSum(address);
      if (!sum) continue;
      const { base, addend } = sum;
      const known = bounds.at(base, block);
      const isPromised = lowMemoryUnused && addend + offsetOf(access) < LOW_MEMORY_BYTES;
      const isShown = known > 0 && memoryLimit - known + addend < ADDRESS_SPACE && addend + end <= ADDRESS_SPACE;
      if (!isPromised && !isShown) continue;
      bounds.prove(base, block, addend + end);
      append(foldable, address, access);
    }
  }

  let changed = false;
  for (const [address, accesses] of foldable) {
    // A sum that has to be kept in a local anyway makes the shorter address.
    if (address.users.length - accesses.length > 1) continue;
    const { base, addend } = splitSum(address) as Sum;
    const longer = accesses.filter((access) => offsetOf(access) < 0x80 && offsetOf(access) + addend >= 0x80).length;
    if (longer > MAX_LONGER_OFFSETS) continue;
    for (const access of accesses) {
      access.setArg(0, base);
      access.instr = withFields(access.instr, { constant: offsetOf(access) + addend });
    }
    changed = true;
  }
  return changed;
}
