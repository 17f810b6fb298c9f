/**
 * Puts a `try_table` around each run of code that throws only to one region's handlers.
 *
 *   block $h; A; call $f; B; call $g; C; br 1; end   →   block $h; A; try_table (catch_all $h) call $f; B; call $g end; C; …
 */

import type { Block, Handler } from '../src/ir/ir.js';
import type { Region } from '../src/ir/regions.js';
import { append } from '../src/support/collections.js';
import { instr } from '../src/wasm/instr.js';
import { O } from '../src/wasm/ops.js';
import { VOID } from '../src/wasm/types.js';
import { destinationAfter, destinationOf, type Label, type Piece } from './tree.js';

/** Pieces from `first` to `last` that may throw. Code that throws to several places has its tables, and counts as 'caller'. */
interface Span {
  first: number;
  last: number;
  destination: Region | 'caller';
}

interface Construct {
  first: number;
  region: Region | undefined;
  /** Its items that may throw, with neighbours of one destination joined. */
  spans: Span[];
  /** Where its last arm starts. */
  arm: number;
}

function chainOf(region: Region): Block[] {
  const handlers: Block[] = [];
  for (let each: Region | undefined = region; each; each = each.parent) handlers.push(...each.handlers);
  return handlers;
}

function clauseOf(block: Block): number[] {
  const { tag, takesReference } = block.handler as Handler;
  return [(tag === undefined ? 2 : 0) + Number(takesReference), tag ?? 0, 0];
}

function add({ spans, arm }: Construct, span: Span): void {
  const previous = spans.at(-1);
  if (previous?.destination === span.destination && previous.first > arm) previous.last = span.last;
  else spans.push(span);
}

export function addTryTables(pieces: readonly Piece[], labelOf: (handler: Block) => Label): Piece[] {
  /** By position: what comes before the piece and after it, each from the inside out. */
  const before = new Map<number, Piece[]>();
  const after = new Map<number, Piece[]>();
  const wrap = ({ first, last }: Span, handlers: Block[]): void => {
    const label = { used: true };
    const table = instr(O.tryTable, VOID, 0, 0, 0, handlers.flatMap(clauseOf));
    append(before, first, { kind: 'open', instr: table, label, targets: handlers.map(labelOf) });
    append(after, last, { kind: 'close', label, stores: [] });
  };

  /** Where the exceptions of a whole construct go, once it has the tables that cannot stand around it. */
  const finish = ({ region, spans }: Construct): Span['destination'] | undefined => {
    const left: Span[] = [];
    for (const span of spans) {
      if (span.destination === region) wrap(span, region.handlers);
      const destination = span.destination === region ? destinationAfter(region) : span.destination;
      if (destination) left.push({ ...span, destination });
    }
    if (left.every(({ destination }) => destination === left[0].destination)) return left[0]?.destination;
    for (const span of left) if (span.destination !== 'caller') wrap(span, chainOf(span.destination));
    return 'caller';
  };

  const open: Construct[] = [{ first: -1, region: undefined, spans: [], arm: -1 }];
  pieces.forEach((piece, at) => {
    if (piece.kind === 'open') open.push({ first: at, region: piece.region, spans: [], arm: at });
    const current = open[open.length - 1];
    const destination = destinationOf(piece);
    if (destination) add(current, { first: at, last: at, destination });
    if (piece.kind === 'divide') current.arm = at;
    if (piece.kind !== 'close') return;
    open.pop();
    const onward = finish(current);
    if (onward) add(open[open.length - 1], { first: current.first, last: at, destination: onward });
  });
  return pieces.flatMap((piece, at) => [...(before.get(at)?.reverse() ?? []), piece, ...(after.get(at) ?? [])]);
}
