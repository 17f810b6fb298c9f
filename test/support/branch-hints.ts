/** Records which way each branch of a module goes, and puts hints on branches. */
import {
  BRANCH_HINT_SECTION,
  encodeEntries,
  FORMATS,
  instructionsByOffset,
  readAnnotationSections,
} from '#src/program/annotation-sections.js';
import { decodeBody } from '#src/wasm/decode-code.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { encodeBody } from '#src/wasm/encode-code.js';
import { encodeModule } from '#src/wasm/encode-module.js';
import { constInstr, instr, plain } from '#src/wasm/instr.js';
import { firstBodyIndex, functionType } from '#src/wasm/module.js';
import { O, op } from '#src/wasm/ops.js';
import { SectionId } from '#src/wasm/sections.js';
import { I32, VOID } from '#src/wasm/types.js';

export interface Branch {
  func: number;
  offset: number;
  hint: number | undefined;
}

const isBranch = ({ op }): boolean => op === O.if || op === O.brIf;

/** Each `if` and `br_if`, in order. */
export function branchesOf(bytes: Uint8Array): Branch[] {
  const module = decodeModule(bytes);
  const [, hints] = [...readAnnotationSections(module)].find(([{ name }]) => name === BRANCH_HINT_SECTION) ?? [];
  return module.bodies.flatMap((body, at) => {
    const func = firstBodyIndex(module) + at;
    return [...instructionsByOffset(body)]
      .filter(([, each]) => isBranch(each))
      .map(([offset]) => ({ func, offset, hint: hints?.entries.get(func)?.get(offset)?.branchHint }));
  });
}

export function withHints(bytes: Uint8Array, branches: Branch[]): Uint8Array {
  const entries = new Map();
  for (const { func, offset, hint } of branches) {
    entries.set(func, (entries.get(func) ?? new Map()).set(offset, { branchHint: hint }));
  }
  const content = encodeEntries(entries, FORMATS.get(BRANCH_HINT_SECTION));
  const module = decodeModule(bytes);
  if (content) module.customSections.push({ name: BRANCH_HINT_SECTION, bytes: content, after: SectionId.dataCount });
  return encodeModule(module);
}

/** The export `ran 2n` gives how often the condition of branch n was false, and `ran 2n+1` how often it was true. */
export function withCounters(bytes: Uint8Array): Uint8Array {
  const module = decodeModule(bytes);
  const counters: number[] = [];
  const count = () => {
    const counter = module.globals.push({ type: I32, mutable: true, init: [constInstr(I32, 0), plain(O.end)] }) - 1;
    counters.push(counter);
    return [instr(O.globalGet, counter), constInstr(I32, 1), plain(op('i32.add')), instr(O.globalSet, counter)];
  };
  module.bodies = module.bodies.map((body, at) => {
    const { locals, code } = decodeBody(body);
    const condition = functionType(module, firstBodyIndex(module) + at).params.length + locals.push(I32) - 1;
    const test = [instr(O.localTee, condition), plain(O.i32Eqz), instr(O.if, VOID)];
    const counted = () => [...test, ...count(), plain(O.else), ...count(), plain(O.end), instr(O.localGet, condition)];
    return encodeBody({ locals, code: code.flatMap((each) => (isBranch(each) ? [...counted(), each] : [each])) });
  });
  const type = module.types.length;
  const shape = { params: [], results: [I32], fields: [], supertypes: [] };
  module.types.push({ kind: 'func', ...shape, final: true, groupStart: type, groupSize: 1 });
  for (const [at, counter] of counters.entries()) {
    module.exports.push({ name: `ran ${at}`, kind: 'func', index: module.functions.push(type) - 1 });
    module.bodies.push(encodeBody({ locals: [], code: [instr(O.globalGet, counter), plain(O.end)] }));
  }
  return encodeModule({ ...module, customSections: [] });
}
