/**
 * Sends each exception to its own handlers, where code has come to stand inside another `try`.
 *
 *   try; call $mine; call $other; catch_all   →   try; call $mine; try; call $other; delegate 1; catch_all
 */
import type { Block } from '../src/ir/ir.js';
import type { Region } from '../src/ir/regions.js';
import { instr, plain } from '../src/wasm/instr.js';
import { O } from '../src/wasm/ops.js';
import { I32, VOID } from '../src/wasm/types.js';
import { destinationAfter, destinationOf, type Label, type Piece, type Tree, tree } from './tree.js';

type Destination = Region | 'caller';

/** A `try` whose body is open. */
interface Body {
  label: Label;
  destination: Destination;
}

/** A condition that calls, as the whole body of a `try` that delegates to the caller. */
function delegated(condition: Tree): Tree {
  return tree(plain(O.delegate), I32, [condition]);
}

export function addDelegates(pieces: readonly Piece[], labelOf: (handler: Block) => Label): Piece[] {
  const result: Piece[] = [];
  const bodies: Body[] = [];
  /** The `try`s that stand in one of ours, since what they do not catch would go astray. */
  const wrapped = new Set<Label>();
  const open: Label[] = [];
  let isInRun = false;

  const goesAstray = (destination: Destination | undefined): destination is Destination =>
    destination !== undefined && destination !== (bodies.at(-1)?.destination ?? 'caller');
  const openWrapper = (destination: Destination): void => {
    const label = { used: true };
    bodies.push({ label, destination });
    result.push({ kind: 'open', instr: instr(O.try, VOID), label });
  };
  const closeWrapper = (): void => {
    const { label, destination } = bodies.pop() as Body;
    const delegate = destination === 'caller' ? destination : labelOf(destination.handlers[0]);
    result.push({ kind: 'close', label, stores: [], delegate });
  };

  for (const piece of pieces) {
    const destination = destinationOf(piece);
    const isPlain = piece.kind === 'statement' || (piece.kind === 'branch' && !piece.operand?.throws);
    if (isInRun && (!isPlain || goesAstray(destination))) {
      closeWrapper();
      isInRun = false;
    }
    if (isPlain && goesAstray(destination)) {
      openWrapper(destination);
      isInRun = true;
    } else if (piece.kind === 'branch' && goesAstray(destination)) piece.operand = delegated(piece.operand as Tree);
    else if (piece.kind === 'open') {
      const { region, label } = piece;
      open.push(label);
      if (goesAstray(destination)) piece.condition = delegated(piece.condition as Tree);
      const uncaught = region && destinationAfter(region);
      if (goesAstray(uncaught)) {
        openWrapper(uncaught);
        wrapped.add(label);
      }
      if (region) bodies.push({ label, destination: region });
    } else if (piece.kind === 'divide' && bodies.at(-1)?.label === open.at(-1)) bodies.pop();
    result.push(piece);
    if (piece.kind === 'close' && wrapped.has(open.pop() as Label)) closeWrapper();
  }
  if (isInRun) closeWrapper();
  return result;
}
