/** The handlers that are in force while a body is lifted. */
import { Unliftable } from '../ir/budget.js';
import type { Block, Func, Handler, Value } from '../ir/ir.js';
import type { Instr } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import { type BlockType, type ValType, VOID } from '../wasm/types.js';

export interface Clause extends Handler {
  /** In a `try`, where its `catch` stands. In a `try_table`, the depth of its label. */
  readonly place: number;
  /** Made when something first throws to it. */
  block: Block | undefined;
}

/** The body of a `try` or `try_table` that has clauses. */
export interface Protected {
  readonly clauses: Clause[];
  /** The locals that may differ between the places that throw, and their values at each of those so far. */
  readonly locals: readonly number[];
  readonly incoming: Value[][];
  /** Where the exceptions go that no clause takes. */
  readonly outer: Protected | undefined;
}

type Written = Omit<Clause, 'region' | 'block'>;

function payloadOf({ module }: Func, tag: number | undefined): readonly ValType[] {
  return tag === undefined ? [] : module.types[module.tags[tag]].params;
}

/** The clauses of a `try` whose `catch` and `catch_all` instructions stand at `places`. */
export function legacyClauses(func: Func, code: readonly Instr[], places: readonly number[]): Written[] {
  return places.map((place) => {
    const tag = code[place].op === O.catch ? code[place].index : undefined;
    return { place, tag, takesReference: false, receives: payloadOf(func, tag), blockType: VOID };
  });
}

/** A block of several results needs an entry in the type section, and one function cannot add any. */
function blockTypeFor({ module }: Func, results: readonly ValType[]): BlockType {
  if (results.length < 2) return results[0] ?? VOID;
  const index = module.types.findIndex(
    (type) => type.kind === 'func' && type.params.length === 0 && `${type.results}` === `${results}`,
  );
  if (index === -1) throw new Unliftable('no block type fits a catch clause');
  return ~index;
}

/** `carriedTo` gives the types that a label takes. */
export function tableClauses(func: Func, { list }: Instr, carriedTo: (depth: number) => readonly ValType[]): Written[] {
  return Array.from({ length: list.length / 3 }, (_, at) => {
    const [kind, tag, place] = list.slice(3 * at, 3 * at + 3);
    const receives = carriedTo(place);
    const blockType = blockTypeFor(func, receives);
    return { place, tag: kind < 2 ? tag : undefined, takesReference: kind % 2 === 1, receives, blockType };
  });
}

/** Leaves out the clauses that an earlier one shadows. */
export function protect(
  written: readonly Written[],
  region: number,
  locals: readonly number[],
  outer: Protected | undefined,
): Protected {
  const tags = new Set<number | undefined>();
  const clauses: Clause[] = [];
  for (const clause of written) {
    if (!tags.has(clause.tag) && !tags.has(undefined)) clauses.push({ ...clause, region, block: undefined });
    tags.add(clause.tag);
  }
  return { clauses, locals, incoming: [], outer: tags.has(undefined) ? undefined : outer };
}
