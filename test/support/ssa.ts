import { assertValid } from '#src/ir/verify.js';
import { lift } from '#src/lift/lift.js';
import { removeDeadCode } from '#src/passes/dead-code.js';
import { simplifyFlow } from '#src/passes/simplify-flow.js';
import { decodeBody } from '#src/wasm/decode-code.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { featuresOf } from '#src/wasm/features.js';
import { functionType } from '#src/wasm/module.js';
import { wat } from './wat.js';

/** The SSA of the last function of a module with these fields. */
export async function liftLast(fields: string) {
  const module = decodeModule(await wat(`(module ${fields})`));
  return lift(
    decodeBody(module.bodies.at(-1)),
    functionType(module, module.functions.length - 1),
    module,
    featuresOf(module),
  );
}

export function tidied(func) {
  simplifyFlow(func);
  removeDeadCode(func);
  assertValid(func);
  return func;
}

/** The function's phis, instructions and terminators that have this op. */
export function valuesNamed(func, name: string) {
  return func.blocks
    .flatMap((block) => [...block.phis, ...block.instructions(), block.terminator])
    .filter((value) => value.op.name === name);
}
