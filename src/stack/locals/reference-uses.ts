/** Follows the operand stack, to find what type each reference that is read from a local must have. */
import { passedOnType } from '../../wasm/gc.js';
import type { Body, Instr } from '../../wasm/instr.js';
import type { Declarations } from '../../wasm/module.js';
import { O, VARYING } from '../../wasm/ops.js';
import { blockSignature, signatureOf } from '../../wasm/signature.js';
import { latticeOf, type TypeLattice } from '../../wasm/type-lattice.js';
import { I32, isNullable, isRef, notNull, orNull, type Signature, type ValType } from '../../wasm/types.js';

export interface ReferenceUses {
  /** By the position of a `local.get` or `local.tee`: the widest type that will do. None if any will. */
  needs: Map<number, ValType>;
  /** The positions of the `ref.as_non_null`s whose operands cannot be null. */
  idleChecks: Set<number>;
}

interface Operand {
  type: ValType;
  /** Where it was read from a local, or -1. */
  read: number;
  /** Whether null has been ruled out since. */
  isChecked: boolean;
}

interface Frame {
  signature: Signature;
  isLoop: boolean;
  height: number;
}

const computed = (type: ValType): Operand => ({ type, read: -1, isChecked: false });
/** What unreachable code takes from an empty stack. */
const MISSING = computed(I32);

class StackWalk implements ReferenceUses {
  readonly needs = new Map<number, ValType>();
  readonly idleChecks = new Set<number>();
  private readonly stack: Operand[] = [];
  private readonly frames: Frame[];
  private readonly types: TypeLattice;

  constructor(
    private readonly locals: readonly ValType[],
    private readonly stored: readonly ValType[],
    { results }: Signature,
    private readonly module: Declarations,
  ) {
    this.frames = [{ signature: { params: [], results }, isLoop: false, height: 0 }];
    this.types = latticeOf(module);
  }

  step(each: Instr, at: number): void {
    const { op, index } = each;
    if (op.space === 'local') {
      if (op !== O.localGet) this.take(this.stored[index]);
      if (op !== O.localSet) this.stack.push({ type: this.locals[index], read: at, isChecked: false });
    } else if (op === O.refAsNonNull) {
      const operand = this.pop();
      if (!isNullable(operand.type)) this.idleChecks.add(at);
      this.pushChecked(operand);
    } else if (op.opens) this.open(each);
    else if (op === O.end || op === O.delegate || op === O.else || op === O.catch || op === O.catchAll)
      this.close(each);
    else if (op === O.return) this.takeAll(this.frames[0].signature.results);
    else if (op.space === 'label' && op !== O.rethrow) this.branch(each);
    else this.compute(each);
    if (op.ends) this.stack.length = this.frame.height;
  }

  private get frame(): Frame {
    return this.frames[this.frames.length - 1];
  }

  private pop(): Operand {
    return this.stack.length > this.frame.height ? (this.stack.pop() as Operand) : MISSING;
  }

  private need({ read, isChecked }: Operand, type: ValType): void {
    if (read < 0 || !isRef(type)) return;
    const needed = isChecked ? orNull(type) : type;
    this.needs.set(read, this.types.meet(this.needs.get(read) ?? needed, needed));
  }

  private take(type: ValType): void {
    this.need(this.pop(), type);
  }

  private takeAll(types: readonly ValType[]): void {
    for (let at = types.length - 1; at >= 0; at--) this.take(types[at]);
  }

  private pushAll(types: readonly ValType[]): void {
    for (const type of types) this.stack.push(computed(type));
  }

  private pushChecked(operand: Operand): void {
    const isNew = isRef(operand.type) && isNullable(operand.type);
    this.stack.push(isNew ? { type: notNull(operand.type), read: operand.read, isChecked: true } : operand);
  }

  private compute(each: Instr): void {
    const { params, results } = signatureOf(each, this.module) as Signature;
    if (each.op.feature !== 'gc' || results[0] !== VARYING) {
      this.takeAll(params);
      this.pushAll(results);
      return;
    }
    const operand = this.pop();
    this.need(operand, isNullable(operand.type) ? params[0] : notNull(params[0]));
    this.pushAll([passedOnType(each, operand.type)]);
  }

  private open({ op, index }: Instr): void {
    const signature = blockSignature(index, this.module);
    if (op === O.if) this.pop();
    this.takeAll(signature.params);
    this.frames.push({ signature, isLoop: op === O.loop, height: this.stack.length });
    this.pushAll(signature.params);
  }

  private close({ op, index }: Instr): void {
    const { signature, height } = this.frame;
    this.takeAll(signature.results);
    this.stack.length = height;
    if (op === O.else) this.pushAll(signature.params);
    else if (op === O.catch) this.pushAll(this.module.types[this.module.tags[index]].params);
    else if (op !== O.catchAll && this.frames.length > 1) {
      this.frames.pop();
      this.pushAll(signature.results);
    }
  }

  private carriedTo(depth: number): readonly ValType[] {
    const { signature, isLoop } = this.frames[this.frames.length - 1 - depth];
    return isLoop ? signature.params : signature.results;
  }

  private branch({ op, index, list }: Instr): void {
    const subject = op === O.br ? MISSING : this.pop();
    const isCast = op === O.brOnCast || op === O.brOnCastFail;
    const label = this.carriedTo(index);
    const carried = isCast || op === O.brOnNonNull ? label.slice(0, -1) : label;
    if (isCast || op === O.brOnNonNull) this.need(subject, isCast ? list[0] : orNull(label[label.length - 1]));
    for (const depth of op === O.brTable && label.some(isRef) ? new Set(list) : []) {
      const operands = label.map(() => this.pop()).reverse();
      this.carriedTo(depth).forEach((type, at) => {
        this.need(operands[at], type);
        this.stack.push(operands[at]);
      });
    }
    this.takeAll(carried);
    this.pushAll(carried);
    if (op === O.brOnNull) this.pushChecked(subject);
    else if (op === O.brOnCastFail) this.pushAll([list[1]]);
    else if (op === O.brOnCast) this.pushAll([isNullable(list[1]) ? notNull(list[0]) : list[0]]);
  }
}

/** `stored` has the type that each local, parameters first, takes when it is written. */
export function findReferenceUses(
  { locals, code }: Body,
  stored: readonly ValType[],
  signature: Signature,
  module: Declarations,
): ReferenceUses {
  const walk = new StackWalk([...signature.params, ...locals], stored, signature, module);
  for (let at = 0; at < code.length; at++) walk.step(code[at], at);
  return walk;
}
