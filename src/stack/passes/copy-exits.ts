/**
 * Puts a function's short exit in the place of the jumps to it from the cases of a long switch. Its label has another
 * number in each case, which a compressor must spell out, where it could copy the exit.
 *
 *   A; br 212; end; B; br 211; end; …; end; local.get 0; return   →   A; local.get 0; return; end; B; local.get 0; return; …
 */
import { Effect } from '../../wasm/effects.js';
import { O } from '../../wasm/ops.js';
import type { Code } from '../edit/code.js';
import type { Node, Scope } from '../edit/node.js';
import { heightAt } from '../edit/walk.js';

const MAX_EXIT_LENGTH = 16;
const MIN_JUMPS = 16;

/** The straight-line code that follows the block up to a return, if it is short. */
function exitAfter({ root }: Code, { end }: Scope): Node[] | undefined {
  const exit: Node[] = [];
  for (let node = end.next; exit.length <= MAX_EXIT_LENGTH; node = node.next) {
    if (node === root.end || (node.op === O.br && node.target === root)) return exit;
    if (node.op.ends || node.effects & (Effect.control | Effect.throws)) break;
    exit.push(node);
  }
  return undefined;
}

export function copyExits(code: Code): void {
  if (code.target.goal === 'raw') return;
  for (let node = code.root.open.next; node !== code.root.end; node = node.next) {
    const { scope } = node;
    if (node.op !== O.block || !scope || scope.branches.size < MIN_JUMPS || heightAt(node) !== 0) continue;
    const jumps = [...scope.branches].filter(({ op }) => op === O.br);
    const exit = jumps.length >= MIN_JUMPS && exitAfter(code, scope);
    if (!exit) continue;
    for (const jump of jumps) {
      for (const { instr } of exit) code.insert(instr, jump);
      code.retarget(jump, [code.root]);
    }
  }
}
