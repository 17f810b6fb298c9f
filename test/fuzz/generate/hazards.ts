/** Near misses: code that looks as if it could be forwarded, shared or moved, and often cannot be. */
import { instr } from '#src/wasm/instr.js';
import { op } from '#src/wasm/ops.js';
import { I32 } from '#src/wasm/types.js';
import { effect, get, i32, named, type Part, set, type Tree, tee, value } from '../tree.js';
import { log } from './calls.js';
import { expression } from './expressions.js';
import { anyMemory, toAddress } from './memory.js';
import type { Scope } from './scope.js';

const BINARY = 'add sub mul shl lt_s lt_u le_s ge_u eq'.split(' ').map((name) => named(`i32.${name}`));

/** Stores and loads on one base, whose bytes touch or overlap. Two memories may be one under two names. */
function crowdedAccesses(scope: Scope): Tree {
  const { random } = scope;
  const [pointer, usual] = [get(random.pick(scope.pointers)), anyMemory(scope)];
  const first = random.between(3, 4);
  const at = (name: string, offset: number, ...content: Part[]): Part[] => {
    const memory = random.percent(70) ? usual : anyMemory(scope);
    return [pointer, ...toAddress(scope, memory), ...content, instr(op(`i32.${name}`), memory, 0, offset)];
  };
  const near = (): number => first + random.pick([-3, -2, -1, 0, 1, 2, 3, 3, 4]);
  const store = (name: string, offset: number): Tree =>
    effect(...at(name, offset, value(I32, random.percent(50) ? i32(random.int32()) : scope.leaf(I32))));
  const others = random.list(1, 2, () => store(random.pick(['store', 'store8', 'store16']), near()));
  const load = random.percent(70) ? at('load', first) : at(random.pick(['load', 'load8_s', 'load16_u']), near());
  return effect(store('store', first), ...others, log(value(I32, ...load)));
}

/** One computation twice, with the operands in the other order. */
function mirrored(scope: Scope): Tree {
  const [a, b] = [scope.leaf(I32), expression(scope, I32, 1)];
  const [first, other] = [scope.random.pick(BINARY), scope.random.pick(BINARY)];
  return effect(log(value(I32, a, b, first)), log(value(I32, b, a, scope.random.percent(70) ? first : other)));
}

/** A value goes through a local and meets another. They may change places only if neither disturbs the other. */
function crossing(scope: Scope): Tree {
  const { random } = scope;
  const touch = (): Tree =>
    random.choose(
      [3, () => value(I32, scope.leaf(I32), named('call', 1))],
      [2, () => value(I32, named('global.get', scope.world.hostWrittenGlobal))],
      [2, () => value(I32, get(random.pick(scope.pointers)), ...toAddress(scope, 0), named('i32.load'))],
      [2, () => expression(scope, I32, 1)],
    );
  const local = scope.newLocal(I32);
  return effect(touch(), set(local), log(value(I32, touch(), get(local), random.pick(BINARY))));
}

/** A walk up and down the stack, with no regard for trees: stores and calls happen above values that wait. */
function stackWalk(scope: Scope): Tree {
  const { random } = scope;
  const locals = random.list(2, 3, () => (random.percent(50) ? scope.newLocal(I32) : scope.variable(I32)));
  const parts: Part[] = [];
  let height = 0;
  for (let steps = random.between(6, 16); steps > 0 || height > 0; steps--) {
    const [change, part] = random.choose<[number, Part]>(
      [steps > 0 && 8, () => [1, get(random.pick(locals))]],
      [steps > 0 && 3, () => [1, expression(scope, I32, 1)]],
      [height > 0 && 4, () => [-1, set(random.pick(locals))]],
      [height > 0 && 1, () => [0, tee(random.pick(locals))]],
      [
        height > 0 && 2,
        () =>
          random.pick<[number, Part]>([
            [-1, named('call', 0)],
            [0, named('call', 1)],
          ]),
      ],
      [height > 1 && 4, () => [-1, random.pick(BINARY)]],
      [height > 2 && 2, () => [-2, named('select')]],
    );
    height += change;
    parts.push(part);
  }
  return effect(...parts);
}

/** A global is written between two reads of another, which may be the same one under another name. */
function globalsInTurn(scope: Scope): Tree {
  const { random, module, world } = scope;
  const integers = world.writable.filter((index) => module.globals[index].type === I32);
  const read = log(named('global.get', random.pick(integers)));
  const write = (): Tree => effect(scope.leaf(I32), named('global.set', random.pick(integers)));
  return effect(random.percent(50) ? read : write(), write(), read);
}

export function hazard(scope: Scope): Tree {
  return scope.random.pick([crowdedAccesses, mirrored, crossing, stackWalk, globalsInTurn])(scope);
}
