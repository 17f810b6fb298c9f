/** What an instruction may do besides giving its result, as a bit set. Zero means pure. */
export type Effects = number;

export const Effect = {
  readsMemory: 1,
  readsGlobal: 2,
  /** The heap is all other state: tables, segments, structs and arrays. */
  readsHeap: 4,
  writesMemory: 8,
  writesGlobal: 16,
  writesHeap: 32,
  traps: 64,
  throws: 128,
  /** Marks or changes control flow. */
  control: 256,
  /** Makes an object with an identity of its own. It may be moved or dropped, but never repeated or shared. */
  allocates: 512,
} as const;

const READS: Effects = Effect.readsMemory | Effect.readsGlobal | Effect.readsHeap;
const WRITES: Effects = Effect.writesMemory | Effect.writesGlobal | Effect.writesHeap;
export const CALLS: Effects = READS | WRITES | Effect.traps | Effect.throws;
const LEAVES: Effects = Effect.throws | Effect.control;

/**
 * The effects that may not change places with `effects`.
 * A trap is ordered with every write, since what was written before it stays visible. Two traps are not ordered.
 */
export function conflictsOf(effects: Effects): Effects {
  const written = effects & WRITES;
  let conflicts = ((effects & READS) << 3) | written | (written >> 3);
  if (written) conflicts |= Effect.traps | LEAVES;
  if (effects & Effect.traps) conflicts |= WRITES | LEAVES;
  if (effects & LEAVES) conflicts |= WRITES | Effect.traps | LEAVES;
  return conflicts;
}

/** Whether code with these effects must run even if its result is unused. */
export function isObservable(effects: Effects): boolean {
  return (effects & ~(READS | Effect.allocates)) !== 0;
}
