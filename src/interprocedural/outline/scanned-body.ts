/** A body as the outliner reads it: what each instruction does to the stack, and which may be part of a run. */
import { findWebs } from '../../stack/flow/webs.js';
import { ints } from '../../support/collections.js';
import { mix } from '../../support/hash.js';
import { instrSize } from '../../wasm/encode-code.js';
import type { Instr } from '../../wasm/instr.js';
import { O } from '../../wasm/ops.js';
import { isNullable, isRef, type ValType } from '../../wasm/types.js';
import { UNKNOWN } from '../../wasm/validate/type-system.js';
import type { Editor } from '../editor.js';
import { traceStack } from '../operands.js';

export interface ScannedBody {
  id: number;
  code: Instr[];
  hasHandlers: boolean;
  /** By position, as are all that follow: the operands that it takes, last first, and the type of the top one after it. */
  taken: ValType[][];
  topAfter: ValType[];
  /** The height of the stack after it. */
  heights: Int32Array;
  /** The same for all accesses of one kind to locals of one type. */
  hashes: Int32Array;
  sizes: Int32Array;
  /** 1 where no run may reach. */
  barred: Int32Array;
  /** The web of an access to a local, or -1. */
  webAt: Int32Array;
  /** By web: its type, and its first and last positions. The first is -1 if it has a value on entry. */
  webTypes: ValType[];
  webFirsts: Int32Array;
  webLasts: Int32Array;
}

const STRUCTURE = [O.block, O.if, O.else, O.end, O.br, O.brIf, O.unreachable];

function mayBeOutlined({ op, index }: Instr): boolean {
  if (op.opens) return STRUCTURE.includes(op) && index >= 0;
  return STRUCTURE.includes(op) || !(op.ends || op.space === 'label' || op === O.catch || op === O.catchAll);
}

function barInnermostLoops(code: readonly Instr[], barred: Int32Array): void {
  const open: number[] = [];
  let lastLoop = -1;
  code.forEach(({ op }, at) => {
    if (op === O.loop) lastLoop = at;
    if (op.opens) open.push(at);
    else if ((op === O.end || op === O.delegate) && open.pop() === lastLoop) barred.fill(1, lastLoop, at);
  });
}

function hashOf({ op, index, second, lane, constant, list }: Instr): number {
  const bits = typeof constant === 'number' ? constant : Number(BigInt.asIntN(32, constant % 0x7fff_ffed_0003n));
  return mix(mix(mix(op.id, index), second + (lane << 8) + (list[0] ?? 0)), bits);
}

/** Undefined if the body is past the budget for analysing its locals. */
export function scanBody(editor: Editor, id: number): ScannedBody | undefined {
  const body = editor.body(id);
  const { code } = body;
  const webs = findWebs(body, editor.signature(id));
  if (!webs) return undefined;
  const { webAt, types: webTypes, readsZero, paramCount } = webs;
  const [heights, hashes, sizes, barred] = [0, 1, 2, 3].map(() => ints(code.length));
  const [webFirsts, webLasts] = [ints(webTypes.length), ints(webTypes.length)];
  const taken: ValType[][] = [];
  const topAfter: ValType[] = [];
  const isUnwritable = (type: ValType): boolean =>
    type === UNKNOWN || (isRef(type) && !editor.hasTypedReferences && !isNullable(type));
  // A caller could not pass one that is not set yet.
  const isUnsettable = (web: number): boolean => web >= paramCount && !isNullable(webTypes[web]);
  traceStack(editor, id, (each, at, tracer) => {
    const web = webAt[at];
    taken.push(tracer.poppedTypes.slice(0, tracer.popped));
    topAfter.push(tracer.top);
    heights[at] = tracer.height;
    hashes[at] = web < 0 ? hashOf(each) : mix(each.op.id, webTypes[web]);
    sizes[at] = instrSize(each);
    const isDead = tracer.wasUnreachable && each.op !== O.end && each.op !== O.else;
    const givesUnwritable = each.op === O.refFunc && isUnwritable(tracer.top);
    barred[at] = Number(
      !mayBeOutlined(each) || isDead || givesUnwritable || isUnsettable(web) || taken[at].some(isUnwritable),
    );
    if (web >= 0) webLasts[web] = at;
  });
  for (let at = code.length - 1; at >= 0; at--) if (webAt[at] >= 0) webFirsts[webAt[at]] = at;
  for (let web = 0; web < webTypes.length; web++) if (web < paramCount || readsZero[web]) webFirsts[web] = -1;
  if (editor.settings.effort !== 'max') barInnermostLoops(code, barred);
  const hasHandlers = code.some(({ op }) => op === O.try || op === O.tryTable);
  return {
    id,
    code,
    hasHandlers,
    taken,
    topAfter,
    heights,
    hashes,
    sizes,
    barred,
    webAt,
    webTypes,
    webFirsts,
    webLasts,
  };
}
