import type { Body, Instr } from '../wasm/instr.js';
import type { Declarations } from '../wasm/module.js';
import { O } from '../wasm/ops.js';
import { blockSignature, signatureOf } from '../wasm/signature.js';
import { EXTERNREF, type Feature, FUNCREF, isRef, type Signature, type ValType } from '../wasm/types.js';

const UNLIFTED_FEATURES: Partial<Record<Feature, string>> = {
  'legacy-exceptions': 'exceptions',
  exnref: 'exceptions',
  tags: 'exceptions',
  gc: 'GC',
  'function-references': 'GC',
};

function isTypedReference(type: ValType): boolean {
  return isRef(type) && type !== FUNCREF && type !== EXTERNREF;
}

function hasTypedReference({ params, results }: Signature): boolean {
  return params.some(isTypedReference) || results.some(isTypedReference);
}

function touchesTypedReference(each: Instr, module: Declarations): boolean {
  const { op } = each;
  if (op.signature || op.space === 'local' || op === O.refFunc) return false;
  const signature = op.opens ? blockSignature(each.index, module) : signatureOf(each, module);
  return signature !== undefined && hasTypedReference(signature);
}

/** Why the IR cannot hold this function, or undefined if it can. */
export function whyUnliftable(body: Body, signature: Signature, module: Declarations): string | undefined {
  for (const each of body.code) {
    const reason = each.op.feature && UNLIFTED_FEATURES[each.op.feature];
    if (reason) return reason;
    if (touchesTypedReference(each, module)) return 'GC';
  }
  return hasTypedReference(signature) || body.locals.some(isTypedReference) ? 'GC' : undefined;
}
