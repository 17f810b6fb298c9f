/**
 * Removes the handlers that no exception can reach or that only throw it on, and so the `try` that has none left.
 *
 *   try call $cannotThrow catch_all … end   →   call $cannotThrow
 */
import { detach, isExceptional, throwsToHandler } from '../ir/edges.js';
import { type Block, type Edge, type Func, Ir } from '../ir/ir.js';
import { Effect } from '../wasm/effects.js';
import { instr, plain } from '../wasm/instr.js';
import { O, op } from '../wasm/ops.js';
import { signatureOf } from '../wasm/signature.js';
import { VOID } from '../wasm/types.js';

const THROW_REF = op('throw_ref');

function removeEdge(edge: Edge): void {
  detach(edge);
  edge.from.succs = edge.from.succs.filter((other) => other !== edge);
}

/** Makes a call that has no handler left an ordinary instruction. */
function stopEndingBlock(func: Func, { terminator, succs: [{ to }] }: Block): void {
  const results = signatureOf(terminator.instr, func.module)?.results ?? [];
  const call = func.insert(terminator, terminator.instr, results.length === 1 ? results[0] : VOID, terminator.args);
  for (let received = to.first; received.op === Ir.received; received = to.first) {
    const {
      type,
      instr: { index },
    } = received;
    received.replaceUsesWith(
      results.length === 1 ? call : func.insert(terminator, instr(Ir.result, index), type, [call]),
    );
    received.remove();
  }
  func.rewrite(terminator, plain(Ir.jump), []);
}

/** Whether each predecessor throws a tag of its own that is not the handler's. */
function isOutOfReach({ module }: Func, { handler, preds }: Block): boolean {
  const tag = handler?.tag;
  const imported = module.facts?.importedTags ?? module.tags.length;
  const differs = (thrown: number): boolean => tag !== undefined && thrown !== tag && Math.max(thrown, tag) >= imported;
  return preds.every(({ from: { terminator } }) => terminator.op === O.throw && differs(terminator.instr.index));
}

/** Whether it throws the exception out of the function at once, as would happen without it. */
function onlyRethrows(block: Block): boolean {
  const { terminator, handler, preds, succs } = block;
  const [thrown] = terminator.args;
  if (!handler || block.start !== terminator || succs.length > 0 || thrown?.op !== Ir.received) return false;
  const isOwnReference = handler.takesReference && thrown.instr.index === handler.receives.length - 1;
  const rethrows = terminator.op === O.rethrow || (terminator.op === THROW_REF && isOwnReference);
  const hidesOthers = preds.some((edge) => edge !== edge.from.succs.at(-1));
  return rethrows && thrown.block === block && !hidesOthers;
}

/** It leaves blocks unreachable, for `simplifyFlow`. */
export function pruneHandlers(func: Func): boolean {
  if (!func.handlerForm) return false;
  const throwers = func.blocks.filter(throwsToHandler);
  let changed = false;
  for (const block of throwers) {
    if (block.terminator.effects & Effect.throws) continue;
    for (const edge of block.succs.filter(isExceptional)) removeEdge(edge);
    changed = true;
  }
  for (const block of func.blocks) {
    if (!block.handler || !(isOutOfReach(func, block) || onlyRethrows(block))) continue;
    for (const edge of [...block.preds]) removeEdge(edge);
    changed = true;
  }
  for (const block of throwers) if (!block.terminator.op.ends && !throwsToHandler(block)) stopEndingBlock(func, block);
  return changed;
}
