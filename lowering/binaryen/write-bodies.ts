/** Builds lowered functions as Binaryen expression trees, and has Binaryen write them. */
import { decodeBody } from '../../src/wasm/decode-code.js';
import { decodeModule } from '../../src/wasm/decode-module.js';
import type { Body, Instr } from '../../src/wasm/instr.js';
import type { Declarations } from '../../src/wasm/module.js';
import { O } from '../../src/wasm/ops.js';
import { signatureOf } from '../../src/wasm/signature.js';
import type { Signature } from '../../src/wasm/types.js';
import { type Expression, featureFlags, loadBinaryen, withModule } from './load.js';
import { ScratchModule } from './scratch-module.js';

export interface LoweredFunction {
  signature: Signature;
  /** Tree-shaped: every statement leaves the stack empty, no construct has a result, and no branch names an `if`. */
  body: Body;
}

interface Construct {
  opener: Instr | undefined;
  label: string;
  condition: Expression;
  firstArm: Expression[] | undefined;
  statements: Expression[];
}

class FunctionBuilder {
  private readonly localTypes: number[];
  private readonly operands: Expression[] = [];
  private readonly open: Construct[] = [];
  private labelCount = 0;

  constructor(
    private readonly scratch: ScratchModule,
    private readonly lowered: LoweredFunction,
  ) {
    this.localTypes = [...lowered.signature.params, ...lowered.body.locals].map((type) => scratch.type(type));
  }

  addTo(name: string): void {
    const { scratch } = this;
    const { signature, body } = this.lowered;
    const { statements } = this.enter(undefined);
    for (const each of body.code.slice(0, -1)) this.step(each);
    const root = scratch.module.block(null, statements, scratch.binaryen.auto);
    const variables = this.localTypes.slice(signature.params.length);
    scratch.module.addFunction(
      name,
      scratch.tuple(signature.params),
      scratch.tuple(signature.results),
      variables,
      root,
    );
  }

  private get current(): Construct {
    return this.open[this.open.length - 1];
  }

  private pop(): Expression {
    return this.operands.pop() as Expression;
  }

  private popMany(count: number): Expression[] {
    return this.operands.splice(this.operands.length - count, count);
  }

  private emit(statement: Expression): void {
    this.current.statements.push(statement);
  }

  private target(depth: number): string {
    return this.open[this.open.length - 1 - depth].label;
  }

  private enter(opener: Instr | undefined): Construct {
    const condition = opener?.op === O.if ? this.pop() : 0;
    this.open.push({
      opener,
      label: `l${this.labelCount++}`,
      condition,
      firstArm: undefined,
      statements: [],
    });
    return this.current;
  }

  private close({ opener, label, condition, firstArm, statements }: Construct): Expression {
    const { module, binaryen } = this.scratch;
    const sequence = (list: Expression[]): Expression => module.block(null, list, binaryen.auto);
    if (opener?.op === O.block) return module.block(label, statements, binaryen.none);
    if (opener?.op === O.loop) return module.loop(label, sequence(statements));
    return module.if(condition, sequence(firstArm ?? statements), firstArm && sequence(statements));
  }

  private step(each: Instr): void {
    const { module } = this.scratch;
    const { op, index } = each;
    if (op === O.localGet) this.operands.push(module.local.get(index, this.localTypes[index]));
    else if (op === O.localSet) this.emit(module.local.set(index, this.pop()));
    else if (op === O.localTee) this.operands.push(module.local.tee(index, this.pop(), this.localTypes[index]));
    else if (op.opens) this.enter(each);
    else if (op === O.end) this.emit(this.close(this.open.pop() as Construct));
    else if (op === O.else) this.current.firstArm = this.current.statements.splice(0);
    else if (op === O.br) this.emit(module.br(this.target(index)));
    else if (op === O.brIf) this.emit(module.br_if(this.target(index), this.pop()));
    else if (op === O.brTable) {
      const labels = each.list.map((depth) => this.target(depth));
      this.emit(module.switch(labels, this.target(index), this.pop()));
    } else if (op === O.return) {
      const results = this.popMany(this.lowered.signature.results.length);
      this.emit(module.return(results.length > 1 ? module.tuple.make(results) : results[0]));
    } else this.compute(each);
  }

  private compute(each: Instr): void {
    const { scratch, operands } = this;
    const { module } = scratch;
    const signature = signatureOf(each, scratch.declarations) as Signature;
    const { params, results } = signature;
    const built = scratch.build(each, signature, this.popMany(params.length));
    if (results.length === 0) this.emit(built);
    else if (results.length === 1) operands.push(built);
    else {
      const type = scratch.tuple(results);
      const local = this.localTypes.push(type) - 1;
      this.emit(module.local.set(local, built));
      for (const index of results.keys()) operands.push(module.tuple.extract(module.local.get(local, type), index));
    }
    // The stand-in for a tail call is an ordinary call.
    if (each.op.ends && each.op !== O.unreachable) this.emit(module.unreachable());
  }
}

export async function writeBodies(functions: readonly LoweredFunction[], declarations: Declarations): Promise<Body[]> {
  if (functions.length === 0) return [];
  const binaryen = await loadBinaryen();
  return withModule(
    () => new binaryen.Module(),
    (module) => {
      // No pass runs here, so allowing a feature cannot bring it in.
      module.setFeatures(featureFlags(binaryen, ['simd', 'reference-types', 'multivalue', 'mutable-globals']));
      binaryen.setGenerateStackIR(false);
      binaryen.setDebugInfo(false);
      const scratch = new ScratchModule(binaryen, module, declarations);
      for (const [position, each] of functions.entries()) new FunctionBuilder(scratch, each).addTo(`f${position}`);
      return decodeModule(module.emitBinary()).bodies.map((bytes) => {
        const { locals, code } = decodeBody(bytes);
        return { locals, code: code.map((each) => scratch.restore(each)) };
      });
    },
  );
}
