/** What a body passes to calls, writes to globals and returns, found by running the validator's stack over it. */
import { type Body, type Instr, sameInstr } from '../wasm/instr.js';
import type { Declarations } from '../wasm/module.js';
import { isNumberConstant, O } from '../wasm/ops.js';
import { signatureOf } from '../wasm/signature.js';
import type { ValType } from '../wasm/types.js';
import { Checker } from '../wasm/validate/checker.js';
import { UNKNOWN } from '../wasm/validate/type-system.js';
import { checkInstr } from '../wasm/validate/validate-code.js';
import { isDirectCall, isIndirectCall, isTailCall } from './call-graph.js';
import { type Editor, TRAPPING_BODY } from './editor.js';

/** How many instructions `isComputed` reads at most. */
const LOOK_BACK = 64;

export interface Operand {
  /** `UNKNOWN` in unreachable code. */
  type: ValType;
  /** An instruction that gives the same value anywhere in the module, if there is one. */
  constant: Instr | undefined;
  /** The position of the instruction that pushed it, or -1. */
  from: number;
}

export interface Operands {
  /** By position: the operands of each call and `global.set`. */
  taken: Map<number, Operand[]>;
  /** The values at each exit, or undefined if some leave by a tail call or a branch that has other targets. */
  returned: Operand[][] | undefined;
  /** The positions of the direct calls that have a result which something other than `drop` takes. */
  usedCalls: Set<number>;
}

export function isConstant({ op, index }: Instr, { globals }: Declarations): boolean {
  return (
    isNumberConstant(op) || op === O.refNull || op === O.refFunc || (op === O.globalGet && !globals[index].mutable)
  );
}

/** The constant that all of them are. Unreachable code has no say. */
export function commonConstant(operands: readonly Operand[]): Instr | undefined {
  const reached = operands.filter(({ type }) => type !== UNKNOWN);
  const first = reached[0]?.constant;
  return first && reached.every(({ constant }) => constant && sameInstr(constant, first)) ? first : undefined;
}

/** Keeps, beside the type of each operand, the position of the instruction that pushed it. */
class Tracer extends Checker {
  at = 0;
  /** As they were before the instruction in hand: the label of the function, and whether the code is dead. */
  outermost = 0;
  wasUnreachable = false;
  /** How many operands the instruction in hand has taken, and for each its type and producer, the last one first. */
  popped = 0;
  readonly poppedTypes: ValType[] = [];
  readonly poppedFrom: number[] = [];
  private readonly producers: number[] = [];

  override push(type: ValType): void {
    this.producers[this.height] = this.at;
    super.push(type);
  }

  override popAny(): ValType {
    const { height } = this;
    const type = super.popAny();
    this.poppedTypes[this.popped] = type;
    this.poppedFrom[this.popped++] = this.height < height ? this.producers[this.height] : -1;
    return type;
  }
}

function catchesTo(clauses: readonly number[], label: number): boolean {
  return clauses.some((item, at) => at % 3 === 2 && item === label);
}

export function mayBranchTo({ op, index, list }: Instr, label: number): boolean {
  if (op === O.tryTable) return catchesTo(list, label);
  return op.isBranch && (index === label || (op === O.brTable && list.includes(label)));
}

/** Calls `visit` after each instruction of a body. */
export function traceStack(editor: Editor, id: number, visit: (each: Instr, at: number, tracer: Tracer) => void): void {
  const { locals, code } = editor.body(id);
  const signature = editor.signature(id);
  const context = { module: editor.program, types: editor.types, declaredFunctions: new Set<number>() };
  const tracer = new Tracer(context, signature, [...signature.params, ...locals]);
  for (let at = 0; at < code.length; at++) {
    if (code[at].op === O.refFunc) context.declaredFunctions.add(code[at].index);
    tracer.at = at;
    tracer.popped = 0;
    tracer.outermost = tracer.frames.length - 1;
    tracer.wasUnreachable = tracer.frame.unreachable;
    checkInstr(tracer, code[at]);
    visit(code[at], at, tracer);
  }
}

function trace(editor: Editor, id: number): Operands {
  const { program } = editor;
  const { code } = editor.body(id);
  const found: Operands = { taken: new Map(), returned: [], usedCalls: new Set() };
  const operands = ({ popped, poppedTypes, poppedFrom }: Tracer): Operand[] => {
    const list = new Array<Operand>(popped);
    for (let at = 0; at < popped; at++) {
      const from = poppedFrom[at];
      const source = from < 0 ? undefined : code[code[from].op === O.localTee ? from - 1 : from];
      const constant = source && isConstant(source, program) ? source : undefined;
      list[popped - 1 - at] = { type: poppedTypes[at], from, constant };
    }
    return list;
  };
  traceStack(editor, id, (each, at, tracer) => {
    const { op } = each;
    const { popped, poppedFrom, outermost } = tracer;
    for (let taken = 0; op !== O.drop && taken < popped; taken++) {
      const from = poppedFrom[taken];
      if (from >= 0 && code[from].op === O.call) found.usedCalls.add(from);
    }
    if (isDirectCall(each) || isIndirectCall(each) || op === O.globalSet) found.taken.set(at, operands(tracer));
    const leaves = op === O.return || at === code.length - 1 || (op === O.br && each.index === outermost);
    if (leaves) found.returned?.push(operands(tracer));
    else if (isTailCall(each) || mayBranchTo(each, outermost)) found.returned = undefined;
  });
  return found;
}

const traced = new WeakMap<Body, Operands>();

/** A body keeps its answer while others change. Types elsewhere only get more exact, so the old ones still hold. */
export function operandsIn(editor: Editor, id: number): Operands {
  const body = editor.body(id);
  // Functions of every type share this body.
  if (body === TRAPPING_BODY) return { taken: new Map(), returned: [], usedCalls: new Set() };
  const operands = traced.get(body) ?? trace(editor, id);
  traced.set(body, operands);
  return operands;
}

export function operandsAt(editor: Editor, id: number, at: number): Operand[] {
  return operandsIn(editor, id).taken.get(at) as Operand[];
}

/**
 * Whether the operand `depth` places below the top of the stack before `at` is plainly no constant. It looks back only
 * through straight code, and spares most bodies the run of `operandsIn`.
 */
export function isComputed(editor: Editor, id: number, at: number, depth = 0): boolean {
  const { code } = editor.body(id);
  for (let from = at - 1, above = depth; from >= Math.max(0, at - LOOK_BACK); from--) {
    const each = code[from];
    const signature = each.op.ends ? undefined : signatureOf(each, editor.program);
    if (!signature) return false;
    if (above < signature.results.length)
      return !isConstant(each.op === O.localTee ? code[from - 1] : each, editor.program);
    above += signature.params.length - signature.results.length;
  }
  return false;
}
