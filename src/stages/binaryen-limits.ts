/** Valid modules that Binaryen's module passes would refuse, overflow the stack on, or get wrong. */
import { isTooDeep, MAX_DEPTH } from '../../lowering/binaryen/depth.js';
import { decodeBody } from '../wasm/decode-code.js';
import type { Instr } from '../wasm/instr.js';
import type { ElementSegment, Module } from '../wasm/module.js';
import { O } from '../wasm/ops.js';
import { Heap, heapOf } from '../wasm/types.js';

/** A short body cannot be too deep, so it is not decoded. */
function hasTooDeepBody(module: Module): boolean {
  return module.bodies.some((bytes) => bytes.length > MAX_DEPTH && isTooDeep(decodeBody(bytes), module));
}

/** It takes such an entry for null, and turns calls through it into traps. */
function takesFunctionsFromGlobals({ type, items }: ElementSegment, { types }: Module): boolean {
  const holdsFunctions = heapOf(type) === Heap.func || types[heapOf(type)]?.kind === 'func';
  return holdsFunctions && items.some((item) => typeof item !== 'number' && item[0].op === O.globalGet);
}

/** It skips declared segments as it reads: it cannot read one of expressions, and later segments lose their indices. */
function tripsOnDeclaredSegments({ elements, bodies }: Module): boolean {
  const first = elements.findIndex(({ mode }) => mode === 'declared');
  if (first === -1) return false;
  const namesLaterSegment = ({ op, index, second }: Instr): boolean =>
    (op.space === 'elem' && index >= first) || (op.secondSpace === 'elem' && second >= first);
  return (
    elements.some(({ mode, usesExpressions }) => mode === 'declared' && usesExpressions) ||
    bodies.some((bytes) => decodeBody(bytes).code.some(namesLaterSegment))
  );
}

/** It aborts on a copy between a 32-bit memory and a 64-bit one. */
function copiesAcrossAddressTypes({ memories, bodies }: Module): boolean {
  const crosses = ({ op, index, second }: Instr): boolean =>
    op.name === 'memory.copy' && memories[index].addressType !== memories[second].addressType;
  return memories.length > 1 && bodies.some((bytes) => decodeBody(bytes).code.some(crosses));
}

export function whyNotForBinaryen(module: Module): string | undefined {
  if (hasTooDeepBody(module)) return 'a function nests too deeply';
  if (copiesAcrossAddressTypes(module)) return 'it cannot copy between 32-bit and 64-bit memories';
  const misread = module.elements.some((segment) => takesFunctionsFromGlobals(segment, module));
  return misread || tripsOnDeclaredSegments(module) ? 'it would misread an element segment' : undefined;
}
