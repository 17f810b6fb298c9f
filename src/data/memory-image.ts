/** What the active segments leave in memory 0, as runs that a start function may rewrite, or why there are none. */
import { constantOffset } from '../program/addresses.js';
import type { Instr } from '../wasm/instr.js';
import { importCount, type Module, PAGE_BYTES } from '../wasm/module.js';
import { O } from '../wasm/ops.js';
import { I32 } from '../wasm/types.js';

export interface DataRun {
  /** An imported global that `address` counts from. */
  base: Instr | undefined;
  address: number;
  bytes: Uint8Array;
  /** The segments that it stands for. */
  segments: number[];
}

export interface MemoryImage {
  runs: DataRun[];
  /** The longest stretch that is known to hold zeros, and that no run covers. */
  scratch: { address: number; length: number };
}

const NO_SCRATCH = { address: 0, length: 0 };
const endOf = ({ address, bytes }: DataRun): number => address + bytes.length;

function joined(group: readonly DataRun[]): DataRun {
  const [{ address }] = group;
  const bytes = new Uint8Array(endOf(group[group.length - 1]) - address);
  for (const run of group) bytes.set(run.bytes, run.address - address);
  return { base: undefined, address, bytes, segments: group.flatMap(({ segments }) => segments) };
}

function longestGap(runs: readonly DataRun[], size: number): MemoryImage['scratch'] {
  const starts = [0, ...runs.map(endOf)];
  const gaps = starts.map((address, at) => ({ address, length: (runs[at]?.address ?? size) - address }));
  return gaps.reduce((best, gap) => (gap.length > best.length ? gap : best));
}

/** In a memory that starts as zeros, segments that lie at most `maxGap` apart make one run. */
export function imageOf(module: Module, maxGap: number, isZeroFilled: boolean): MemoryImage | { declined: string } {
  const { data, memories } = module;
  const active = [...data.keys()].filter((id) => data[id].offset);
  const mayHoldAnything = importCount(module, 'memory') > 0 && !isZeroFilled;
  if (active.length === 0) return { runs: [], scratch: NO_SCRATCH };
  if (memories[0].shared) return { declined: 'other threads could see a shared memory before it is restored' };
  if (memories[0].addressType !== I32) return { declined: 'the memory has 64-bit addresses' };
  if (active.some((id) => data[id].memory !== 0)) return { declined: 'segments fill more memories than the first' };
  const [base, ...rest] = data[active[0]].offset as Instr[];
  if (active.length === 1 && base.op === O.globalGet && rest.length === 1) {
    return { runs: [{ base, address: 0, bytes: data[active[0]].bytes, segments: active }], scratch: NO_SCRATCH };
  }
  const size = Number(memories[0].min) * PAGE_BYTES;
  const placed = active
    .map((id) => ({
      base: undefined,
      address: constantOffset(data[id].offset) ?? NaN,
      bytes: data[id].bytes,
      segments: [id],
    }))
    .sort((a, b) => a.address - b.address);
  if (!placed.every((run, at) => endOf(run) <= (placed[at + 1]?.address ?? size))) {
    return { declined: 'segments may overlap, or lie outside the memory' };
  }
  const groups: DataRun[][] = [];
  placed.forEach((run, at) => {
    if (at > 0 && run.address - endOf(placed[at - 1]) <= (mayHoldAnything ? 0 : maxGap))
      groups[groups.length - 1].push(run);
    else groups.push([run]);
  });
  const runs = groups.map(joined);
  return { runs, scratch: mayHoldAnything ? NO_SCRATCH : longestGap(runs, size) };
}
