/**
 * Shows that a function copies the same bytes from passive segments whose content has changed. It must be the same code,
 * except that each `memory.init` of a constant range has become a straight run of fills and copies. Such a run has to
 * write the same bytes, and to meet each trap that it can meet before it writes any.
 */
import { type Body, type Instr, sameInstr } from '../../wasm/instr.js';
import { functionType, PAGE_BYTES } from '../../wasm/module.js';
import { O, op } from '../../wasm/ops.js';
import { bodiesOf, codeOf, type EditedModule, usesOf } from './uses.js';

const [MEMORY_INIT, MEMORY_FILL, I64_ADD] = ['memory.init', 'memory.fill', 'i64.add'].map(op);
const UNWRITTEN = -1;

/** A number, or so much more than the address that the copy was given. */
interface Operand {
  value: number;
  isRelative: boolean;
}

function constantOf(each: Instr | undefined): Operand | undefined {
  if (each?.op === O.i32Const) return { value: (each.constant as number) >>> 0, isRelative: false };
  const value = each?.op === O.i64Const ? Number(each.constant) : -1;
  return value >= 0 && Number.isSafeInteger(value) ? { value, isRelative: false } : undefined;
}

/** Follows the code that stands in the place of one `memory.init`. */
class Replacement {
  private readonly stack: Operand[];
  private readonly locals = new Map<number, Operand>();
  private readonly written: Int16Array;
  /** How many bytes do not yet have their wanted value. */
  private missing: number;
  private mayTrap: { bounds: boolean; dropped: boolean };
  private readonly size: number;

  constructor(
    private readonly module: EditedModule,
    private readonly init: Instr,
    private readonly operands: readonly Operand[],
    private readonly wanted: Uint8Array,
    private readonly firstSpareLocal: number,
  ) {
    const [address] = operands;
    this.stack = [...operands];
    this.written = new Int16Array(wanted.length).fill(UNWRITTEN);
    this.missing = wanted.length;
    this.size = Number(module.memories[init.second].min) * PAGE_BYTES;
    const dropped = bodiesOf(module).some((body) => usesOf(body).droppedData.includes(init.index));
    this.mayTrap = { bounds: address.isRelative || address.value + wanted.length > this.size, dropped };
  }

  /** The position after the longest run from `from` that does what the `memory.init` did. */
  endIn(code: readonly Instr[], from: number): number | undefined {
    let end: number | undefined;
    for (let at = from; this.step(code[at], end !== undefined); at++) {
      if (this.stack.length === 0 && this.missing === 0) end = at + 1;
    }
    return end;
  }

  /** Once the bytes are complete, only further copies from the segment can still belong to the run. */
  private step(each: Instr, isComplete: boolean): boolean {
    const { stack, locals, init } = this;
    const { op, index } = each;
    const pushed = op === O.localGet ? locals.get(index) : constantOf(each);
    if (pushed) return stack.push(pushed) > 0;
    if (op === O.drop) return !isComplete && stack.pop() !== undefined;
    if (op === O.localSet && !isComplete && index >= this.firstSpareLocal && stack.length > 0) {
      locals.set(index, stack.pop() as Operand);
      return true;
    }
    if ((op === O.i32Add || op === I64_ADD) && stack.length >= 2) {
      const [base, addend] = stack.splice(-2);
      return base.isRelative && !addend.isRelative && stack.push({ ...base, value: base.value + addend.value }) > 0;
    }
    const isFill = op === MEMORY_FILL && index === init.second && !isComplete;
    if (stack.length < 3 || !(isFill || sameInstr(each, init))) return false;
    const [target, source, length] = stack.splice(-3);
    if (source.isRelative || length.isRelative || length.value > this.wanted.length) return false;
    if (isFill) return this.write(target, new Uint8Array(length.value).fill(source.value));
    const [{ bytes }, end] = [this.module.data[index], source.value + length.value];
    if (end > bytes.length) return false;
    // A range that ends after offset 0 traps if the segment has been dropped.
    if (end > 0) this.mayTrap.dropped = false;
    const isProbe = length.value === 0 && !target.isRelative && target.value <= this.size;
    return isProbe || this.write(target, bytes.subarray(source.value, end));
  }

  private write(target: Operand, bytes: Uint8Array): boolean {
    const { written, wanted, mayTrap } = this;
    const [address] = this.operands;
    const start = target.value - address.value;
    if (target.isRelative !== address.isRelative || start < 0 || start + bytes.length > wanted.length) return false;
    // Only a write of the whole range traps just where the copy did.
    if (mayTrap.dropped || (mayTrap.bounds && bytes.length < wanted.length)) return false;
    mayTrap.bounds = false;
    const { shared } = this.module.memories[this.init.second];
    for (let at = start; at < start + bytes.length; at++) {
      const byte = bytes[at - start];
      // Another thread could see a byte that is only there for a while.
      if (shared && byte !== wanted[at]) return false;
      this.missing += Number(written[at] === wanted[at]) - Number(byte === wanted[at]);
      written[at] = byte;
    }
    return true;
  }
}

export function copiesAlike(
  before: EditedModule,
  after: EditedModule,
  func: number,
  recut: ReadonlySet<number>,
): boolean {
  const [ours, theirs]: Body[] = [codeOf(before, func), codeOf(after, func)];
  if (before.functions[func] !== after.functions[func] || ours.locals.some((type, at) => type !== theirs.locals[at]))
    return false;
  const firstSpareLocal = functionType(before, func).params.length + ours.locals.length;
  let next: number | undefined = 0;
  for (const [at, each] of ours.code.entries()) {
    const { op, index, second } = each;
    if (op === MEMORY_INIT && recut.has(index)) {
      const [address, start, length] = [3, 2, 1].map((back) => constantOf(ours.code[at - back]));
      const { bytes } = before.data[index];
      if (!start || !length?.value || start.value + length.value > bytes.length) return false;
      const wanted = bytes.subarray(start.value, start.value + length.value);
      // A constant address may be used as it is, or be passed on like any other.
      const from: number = next;
      next = undefined;
      for (const base of [...(address ? [address] : []), { value: 0, isRelative: true }])
        next ??= new Replacement(after, each, [base, start, length], wanted, firstSpareLocal).endIn(theirs.code, from);
      if (next === undefined) return false;
    } else if ((op.secondSpace === 'data' && recut.has(second)) || !sameInstr(each, theirs.code[next++])) return false;
  }
  return true;
}
