/** Decides which calls to inline: those that save bytes or, at the levels for speed, time, within bounds on the caller. */
import { isForSpeed } from '../run/options.js';
import { instrSize } from '../wasm/encode-code.js';
import type { Instr } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import { type CallGraph, isDirectCall, isIndirectCall, isTailCall, stronglyConnected } from './call-graph.js';
import type { Editor } from './editor.js';
import { Nesting } from './nesting.js';

/** Engines compile larger functions slowly and optimize them late. */
const MAX_CALLER_BYTES = 12_000;
/** Until the function passes share them again, a caller has the locals of all that was inlined. */
const MAX_LOCALS_BEFORE_SHARING = 4000;
const CALL_BYTES = 3;
/** A compressor copies a body this short for about what the index of a call costs it. */
const TINY_BYTES = 16;
/** The share of the code that copies of those may add in one round, which the other passes are likely to save. */
const GROWTH_SHARE = 0.02;
/** How many locals a callee may bring beyond the caller's own: into a recursion, or to a call that may not be reached. */
const RECURSIVE_FRAME_SLACK = 8;
const CONDITIONAL_FRAME_SLACK = 16;
/** Room for what waits on the stack during the call. */
const LOCALS_FOR_LOWERING = 8;
/** A function's type index, length, count of locals and `end`. */
const FUNCTION_BYTES = 4;
const LOCAL_ACCESS_BYTES = 2;
/** In the call graph: stands between each indirect call and each function whose address is taken. */
const ANY_TARGET = -1;

interface Summary {
  /** The bytes of a copy, once the function passes have handed it its arguments directly. */
  bytes: number;
  /** Parameters and locals, with those of the largest function inlined into it. */
  frame: number;
  hasLoop: boolean;
  calls: number;
  /** A tail call leaves its handlers first, which a plain call cannot do. */
  tailCallsInHandler: boolean;
}

function summarize(editor: Editor, id: number): Summary {
  const { locals, code } = editor.body(id);
  const { params } = editor.signature(id);
  const frame = params.length + locals.length;
  const summary = { bytes: -1, frame, hasLoop: false, calls: 0, tailCallsInHandler: false };
  const reads = params.map(() => 0);
  const nesting = new Nesting();
  for (const each of code) {
    nesting.step(each);
    summary.bytes += instrSize(each);
    if (each.op === O.localGet && each.index < params.length) reads[each.index]++;
    summary.hasLoop ||= each.op === O.loop;
    summary.calls += Number(isDirectCall(each) || isIndirectCall(each));
    summary.tailCallsInHandler ||= nesting.handlers > 0 && isTailCall(each);
  }
  summary.bytes -= LOCAL_ACCESS_BYTES * reads.filter((count) => count === 1).length;
  return summary;
}

export class InlinePolicy {
  private readonly summaries = new Map<number, Summary>();
  private readonly componentOf = new Map<number, number[]>();
  private readonly recursive = new Set<number>();
  /** The functions that are inlined although that adds raw bytes, and how many more may be added. */
  private readonly tiny = new Set<number>();
  private room: number;

  constructor(
    private readonly editor: Editor,
    private readonly graph: CallGraph,
    components: number[][],
  ) {
    for (const component of components) for (const id of component) this.componentOf.set(id, component);
    for (const id of editor.functions()) this.summaries.set(id, summarize(editor, id));
    this.room = GROWTH_SHARE * [...this.summaries.values()].reduce((sum, { bytes }) => sum + bytes, 0);
    const successorsOf = (id: number): readonly number[] => {
      if (id === ANY_TARGET) return [...graph.addressTaken];
      return graph.callsIndirectly.has(id) ? [...graph.calleesOf(id), ANY_TARGET] : graph.calleesOf(id);
    };
    for (const component of stronglyConnected(editor.functions(), successorsOf)) {
      if (component.length > 1 || this.callsItself(component[0])) for (const id of component) this.recursive.add(id);
    }
  }

  private callsItself(id: number): boolean {
    return this.graph.calleesOf(id).includes(id);
  }

  /** Whether to inline this call. If so, the caller's summary takes the callee in. */
  accept(caller: number, call: Instr, site: Nesting, callerLocals: number): boolean {
    const outer = this.summaries.get(caller) as Summary;
    const inner = this.summaries.get(call.index);
    if (!inner || call.index === caller || (call.op.ends ? site.handlers > 0 : inner.tailCallsInHandler)) return false;
    if (!this.savesBytes(call.index, inner) && !this.savesTime(inner, site)) return false;
    if (this.callsItself(call.index) || this.editor.keepFrames.has(call.index)) return false;
    const isLast = this.graph.isPrivate(call.index) && this.graph.sitesOf(call.index).length === 1;
    if (!isLast && this.componentOf.get(caller) === this.componentOf.get(call.index)) return false;
    const ownFrame = this.editor.ownFrames.get(caller) ?? outer.frame;
    this.editor.ownFrames.set(caller, ownFrame);
    if (inner.bytes > CALL_BYTES && outer.bytes + inner.bytes > MAX_CALLER_BYTES) return false;
    if (callerLocals + this.editor.body(call.index).locals.length > MAX_LOCALS_BEFORE_SHARING) return false;
    if (this.recursive.has(caller) && inner.frame > RECURSIVE_FRAME_SLACK + ownFrame / 2) return false;
    if (site.isConditional && inner.frame > CONDITIONAL_FRAME_SLACK + ownFrame) return false;
    const frame = ownFrame + inner.frame;
    if (inner.frame > 0 && frame + LOCALS_FOR_LOWERING > this.editor.allowance.declaredLocals) return false;
    outer.bytes += inner.bytes - CALL_BYTES;
    outer.frame = Math.max(outer.frame, ownFrame + inner.frame - this.editor.signature(call.index).params.length);
    outer.hasLoop ||= inner.hasLoop;
    outer.calls += inner.calls - 1;
    outer.tailCallsInHandler ||= inner.tailCallsInHandler;
    return true;
  }

  private savesBytes(callee: number, { bytes, calls }: Summary): boolean {
    if (bytes <= CALL_BYTES || this.tiny.has(callee)) return true;
    const isPrivate = this.graph.isPrivate(callee);
    const copies = this.graph.sitesOf(callee).length;
    const own = isPrivate
      ? bytes + FUNCTION_BYTES + LOCAL_ACCESS_BYTES * this.editor.signature(callee).params.length
      : 0;
    const growth = copies * (bytes - CALL_BYTES) - own;
    if (growth <= 0) return true;
    const isTiny = this.editor.settings.goal !== 'raw' && bytes <= TINY_BYTES && (isPrivate || calls === 0);
    if (!isTiny || growth > this.room) return false;
    this.room -= growth;
    this.tiny.add(callee);
    return true;
  }

  private savesTime({ bytes, hasLoop, calls }: Summary, site: Nesting): boolean {
    const { level } = this.editor.settings;
    if (!isForSpeed(level)) return false;
    const limit = (level === 'O2' ? 30 : 60) * (site.loops > 0 ? 3 : 1);
    return !hasLoop && calls === 0 && bytes <= limit;
  }
}
