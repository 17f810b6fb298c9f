/**
 * Redoes a web of i64 phis and arithmetic in i32, when only its low half is read and that removes casts. Rules narrow
 * trees, but cannot follow a loop. This only moves the casts to the web's edge, where the rules cancel them.
 *
 *   i = phi(zext a, j);  j = i + 8;  load(wrap j)   →   i = phi(wrap(zext a), j);  j = i + 8;  load(wrap(zext j))
 */
import type { DemandedBits } from '../analysis/demanded.js';
import { SHAPES } from '../analysis/shapes.js';
import { type Block, type Func, Ir, type Value } from '../ir/ir.js';
import { plain } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import { I32, I64, type ValType } from '../wasm/types.js';
import { isExtension } from './widen-tree.js';

/** The low half of these depends only on the low halves of their operands: "wrap moves into arithmetic". */
const LOW_HALF_VERBS = new Set(['add', 'sub', 'mul', 'and', 'or', 'xor']);

function webAround(phi: Value, demanded: DemandedBits): Set<Value> {
  const web = new Set<Value>();
  const join = (value: Value): void => {
    const fits = value.op === Ir.phi || value.op === O.select || LOW_HALF_VERBS.has(value.op.verb);
    if (fits && value.type === I64 && demanded.of(value) <= SHAPES.i32.mask) web.add(value);
  };
  join(phi);
  for (const { args, users } of web) {
    args.forEach(join);
    users.forEach(join);
  }
  return web;
}

/** Casts that would go, less those that would come. */
function castsSaved(web: ReadonlySet<Value>): number {
  let saved = 0;
  for (const { args, users } of web) {
    for (const arg of args) {
      if (arg.type !== I64 || arg.isConstant || web.has(arg)) continue;
      saved += isExtension(arg.op) ? Number(arg.users.length === 1) : -1;
    }
    for (const user of users) {
      if (!web.has(user)) saved += user.op === O.i32Wrap ? 1 : user.op.width > 0 ? 0 : -1;
    }
  }
  return saved;
}

function castOperands(func: Func, user: Value, to: ValType, needsCast: (arg: Value) => boolean): void {
  user.args.forEach((arg, position) => {
    if (!needsCast(arg)) return;
    const anchor = user.op === Ir.phi ? (user.block as Block).preds[position].from.terminator : user;
    user.setArg(position, func.insert(anchor, plain(to === I32 ? O.i32Wrap : O.i64ExtendU), to, [arg]));
  });
}

function narrow(func: Func, web: ReadonlySet<Value>): void {
  for (const user of new Set([...web].flatMap(({ users }) => users))) {
    if (!web.has(user)) castOperands(func, user, I64, (arg) => web.has(arg));
  }
  for (const value of web) {
    castOperands(func, value, I32, (arg) => arg.type === I64 && !web.has(arg));
    if (value.op.atOtherWidth) func.rewrite(value, plain(value.op.atOtherWidth), value.args);
    value.type = I32;
  }
}

/** Returns how many webs it has narrowed. `demanded` is then out of date. */
export function narrowPhis(func: Func, demanded: DemandedBits): number {
  const seen = new Set<Value>();
  const webs: Set<Value>[] = [];
  for (const block of func.blocks) {
    for (const phi of block.phis) {
      if (phi.type !== I64 || seen.has(phi)) continue;
      const web = webAround(phi, demanded);
      for (const value of web) seen.add(value);
      if (castsSaved(web) > 0) webs.push(web);
    }
  }
  for (const web of webs) narrow(func, web);
  return webs.length;
}
