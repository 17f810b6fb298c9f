/**
 * Moves repeated runs of instructions into functions. The locals that a run reads become parameters, so the copies need
 * not use the same ones. The runs that save most are taken first.
 *
 *   get 3; load; const 8; add; get 3; store  …  get 5; load; const 8; add; get 5; store   →   get 3; call $n  …  get 5; call $n
 */
import { sortLocals } from '../../stack/locals/assign-locals.js';
import { append, groupBy } from '../../support/collections.js';
import { type Instr, instr, withOrigin } from '../../wasm/instr.js';
import { O } from '../../wasm/ops.js';
import { asMerged } from '../../wasm/origin.js';
import { type Editor, rewriteCode } from '../editor.js';
import { Run, runAt, sameFunction } from './run.js';
import { type Steps, stepsOf } from './steps.js';
import { X } from '../../wasm/x.js';

const MAX_LENGTH = 120;
/** A function's type index, length, count of locals and `end`. */
const FUNCTION_BYTES = 4;
const LOCAL_ACCESS_BYTES = 2;
/** A function with this many calls is likely to be among the 128 that a two-byte `call` can name. */
const CALLS_FOR_A_SHORT_INDEX = 40;
/** A call for less than this would cost much time for each byte. */
const MIN_BYTES_PER_CALL = X('minb', 2);

interface Candidate {
  /** In the order of the code. */
  sites: { steps: Steps; start: number }[];
  length: number;
  /** What one site saves before its `call`, and what the function takes. */
  siteBytes: number;
  ownBytes: number;
}

function gainOf({ sites, siteBytes, ownBytes }: Candidate, hasManyFunctions: boolean): number {
  const callBytes = hasManyFunctions && sites.length < CALLS_FOR_A_SHORT_INDEX ? 3 : 2;
  return siteBytes - callBytes < MIN_BYTES_PER_CALL ? 0 : sites.length * (siteBytes - callBytes) - ownBytes;
}

function candidateOf(runs: readonly Run[]): Candidate {
  const [{ bytes, start, end, passedWebs, inputCount }] = runs;
  return {
    sites: runs.map(({ steps, start }) => ({ steps, start })),
    length: end - start,
    siteBytes: bytes - LOCAL_ACCESS_BYTES * passedWebs.length,
    ownBytes: bytes + LOCAL_ACCESS_BYTES * inputCount + FUNCTION_BYTES,
  };
}

/** Grows a run from each instruction, and drops it once it is like no other. */
function findCandidates(all: readonly Steps[], hasManyFunctions: boolean): Candidate[] {
  const candidates: Candidate[] = [];
  const places = all.flatMap((steps) => steps.code.map((_, start) => ({ steps, start })));
  for (const alike of groupBy(places, ({ steps, start }) => steps.hashes[start]).values()) {
    const groups = [alike.map(({ steps, start }) => new Run(steps, start))];
    for (let group = groups.pop(); group; group = groups.pop()) {
      for (const runs of groupBy(group.filter((run) => run.grow()), ({ hash }) => hash).values()) {
        if (runs.length < 2) continue;
        const candidate = candidateOf(runs[0].isWhole ? runs.filter(({ isWhole }) => isWhole) : runs.slice(0, 1));
        if (gainOf(candidate, hasManyFunctions) > 0) candidates.push(candidate);
        if (candidate.length < MAX_LENGTH) groups.push(runs);
      }
    }
  }
  return candidates;
}

/** Leaves out the sites that overlap each other, or a run that is taken already. */
function withFreeSites(candidate: Candidate): Candidate {
  const { length } = candidate;
  let last: Candidate['sites'][number] | undefined;
  const sites = candidate.sites.filter((site) => {
    const { steps, start } = site;
    if (last?.steps === steps && start < last.start + length) return false;
    for (let at = start; at < start + length; at++) if (steps.barred[at]) return false;
    last = site;
    return true;
  });
  return { ...candidate, sites };
}

function outline(editor: Editor, { sites, length }: Candidate, edits: Map<Steps, Map<number, Instr[]>>): void {
  const runs = sites.map(({ steps, start }) => runAt(steps, start, length));
  const shared = runs[0].asFunction();
  // Equal hashes are no proof.
  const equal = runs.filter((run) => sameFunction(shared, run.asFunction()));
  if (equal.length < 2) return;
  const id = editor.addFunction(editor.typeFor(shared.signature), { ...shared.body, code: shared.body.code.map(asMerged) });
  for (const run of equal) {
    const { steps, start, end } = run;
    const origin = steps.code.slice(start, end).find((each) => each.origin !== 0 && each.op.effects !== 0)?.origin ?? 0;
    const replacements = edits.get(steps) ?? new Map<number, Instr[]>();
    edits.set(steps, replacements);
    for (let at = start; at < end; at++) replacements.set(at, []);
    replacements.set(start, [...run.argumentReads(), withOrigin(instr(O.call, id), origin)]);
    steps.barred.fill(1, start, end);
  }
}

export function outlineRuns(editor: Editor, hasTypedReferences: boolean): boolean {
  const functions = editor.functions();
  const hasManyFunctions = functions.length > 100;
  const all = functions.flatMap((id) => stepsOf(editor, id, hasTypedReferences) ?? []);
  // A gain only falls as sites are taken, so a queue of buckets by gain is worked from the top.
  const queue = groupBy(findCandidates(all, hasManyFunctions), (candidate) => gainOf(candidate, hasManyFunctions));
  const edits = new Map<Steps, Map<number, Instr[]>>();
  for (let gain = [...queue.keys()].reduce((a, b) => Math.max(a, b), 0); gain > 0; gain--) {
    for (const candidate of queue.get(gain) ?? []) {
      const left = withFreeSites(candidate);
      const present = gainOf(left, hasManyFunctions);
      if (present >= gain) outline(editor, left, edits);
      else if (present > 0) append(queue, present, left);
    }
  }
  for (const [{ id, code }, replacements] of edits) {
    const body = { locals: editor.body(id).locals, code: rewriteCode(code, (_, at) => replacements.get(at)) };
    editor.setBody(id, sortLocals(body, editor.signature(id).params.length));
  }
  return edits.size > 0;
}
