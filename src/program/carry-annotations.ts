/** Keeps the sections of code annotations true while the code changes under them. */
import { firstBodyIndex } from '../wasm/module.js';
import { branchHint, withBranchHint } from '../wasm/origin.js';
import { SectionId } from '../wasm/sections.js';
import {
  BRANCH_HINT_SECTION,
  type Entries,
  encodeEntries,
  FORMATS,
  instructionsByOffset,
  isCall,
} from './annotation-sections.js';
import { type Annotations, callAnnotations, functionAnnotations } from './annotations.js';
import { definedFunctions, type Program, storedBody, withBodies } from './program.js';
import { loadBody, storeBriefly } from './stored-body.js';

/** Puts each hint on its branch, where the passes can turn it round with the condition. For a program as it was read. */
export function withHintsOnBranches(program: Program): Program {
  if (!program.customSections.some(({ name }) => name === BRANCH_HINT_SECTION)) return program;
  const hinted = definedFunctions(program).map((id) => {
    const stored = storedBody(program, id);
    const { locals, code } = loadBody(stored);
    const withHints = code.map((each) => {
      const hint = program.annotations.instructions.get(each.origin)?.branchHint;
      return hint === undefined ? each : withBranchHint(each, hint === 1);
    });
    return [id, { bytes: stored.bytes, origins: storeBriefly({ locals, code: withHints }).origins }] as const;
  });
  return withBodies(program, hinted);
}

function entriesIn(program: Program, id: number): Map<number, Annotations> {
  const byOffset = new Map([[0, functionAnnotations(program, id)]]);
  if (id < firstBodyIndex(program) || program.annotations.instructions.size === 0) return byOffset;
  const stored = storedBody(program, id);
  const offsets = [...instructionsByOffset(stored.bytes).keys()];
  for (const [at, each] of loadBody(stored).code.entries()) {
    const isLikely = branchHint(each.origin);
    if (isLikely !== undefined) byOffset.set(offsets[at], { branchHint: Number(isLikely) });
    else if (isCall(each.op)) byOffset.set(offsets[at], callAnnotations(program, each));
  }
  return byOffset;
}

/** Writes each section of annotations anew for the present code. It stands before the code, where engines look for it. */
export function withFreshAnnotationSections(program: Program): Program {
  if (!program.customSections.some(({ name }) => FORMATS.has(name))) return program;
  const entries: Entries = new Map(program.functions.map((_, id) => [id, entriesIn(program, id)]));
  const customSections = program.customSections.flatMap((section) => {
    const format = FORMATS.get(section.name);
    if (!format) return [section];
    const bytes = encodeEntries(entries, format);
    return bytes ? [{ name: section.name, bytes, after: SectionId.dataCount }] : [];
  });
  return { ...program, customSections };
}
