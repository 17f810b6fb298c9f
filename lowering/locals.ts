import type { Func, Value } from '../src/ir/ir.js';
import type { ValType } from '../src/wasm/types.js';
import type { Variable } from './variable.js';

/** Gives each variable, and each other value that asks, a local of its own. `assignLocals` packs them later. */
export class Locals {
  /** The types of the locals after the parameters. */
  readonly declared: ValType[] = [];
  private readonly indices = new Map<Variable | Value, number>();

  constructor(
    private readonly func: Func,
    private readonly variables: ReadonlyMap<Value, Variable>,
  ) {
    for (const param of func.params) this.indices.set(variables.get(param) ?? param, param.instr.index);
  }

  /** Defined if the value shares its local with others, which may overwrite it. */
  variableOf(value: Value): Variable | undefined {
    return this.variables.get(value);
  }

  indexOf(value: Value): number {
    const key = this.variables.get(value) ?? value;
    let index = this.indices.get(key);
    if (index === undefined) {
      index = this.func.params.length + this.declared.push(this.variables.get(value)?.range.least ?? value.type) - 1;
      this.indices.set(key, index);
    }
    return index;
  }
}
