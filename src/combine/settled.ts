/** Remembers the instructions at which no rule gained, so that a later round passes over those that look the same. */
import { SHAPES } from '../analysis/shapes.js';
import type { Func, Value } from '../ir/ir.js';
import { mix } from '../support/hash.js';

/** As deep as patterns look. Facts may come from further away, so a few folds are missed. */
const DEPTH = 3;

function neighbourhood({ id, op, args, users, block, effects }: Value, depth: number): number {
  if (!block) return id;
  let hash = mix(mix(id, op.id + (effects << 12)), users.length + (block.id << 8));
  if (depth > 0)
    for (let at = 0; at < args.length && at < DEPTH; at++) hash = mix(hash, neighbourhood(args[at], depth - 1));
  return hash;
}

const settledIn = new WeakMap<Func, number[]>();

export class Settled {
  /** By value id. */
  private readonly hashes: number[];

  constructor(func: Func) {
    this.hashes = settledIn.get(func) ?? new Array(func.valueCount);
    settledIn.set(func, this.hashes);
  }

  /** Notes how the value looks now, and says whether it looked so before. */
  isUnchanged(value: Value, demanded: bigint): boolean {
    const bits = demanded === SHAPES.i32.mask ? -2 : Number(BigInt.asIntN(31, demanded ^ (demanded >> 31n)));
    const hash = mix(neighbourhood(value, DEPTH), bits);
    if (this.hashes[value.id] === hash) return true;
    this.hashes[value.id] = hash;
    return false;
  }
}
