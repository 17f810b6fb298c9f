/**
 * Moves repeated runs of instructions into functions. The locals that a run reads become parameters, so the copies need
 * not use the same ones. The runs that save most are taken first.
 *
 *   get 3; load; const 8; add; get 3; store  …  get 5; load; const 8; add; get 5; store   →   get 3; call $n  …  get 5; call $n
 */

import { sortLocals } from '../../stack/locals/assign-locals.js';
import { append, groupBy } from '../../support/collections.js';
import { type Instr, instr, withOrigin } from '../../wasm/instr.js';
import { firstBodyIndex } from '../../wasm/module.js';
import { O } from '../../wasm/ops.js';
import { codeStandingFor } from '../../wasm/origin.js';
import { FUNCTION_BYTES, LOCAL_ACCESS_BYTES } from '../byte-costs.js';
import { CallGraph } from '../call-graph.js';
import { type Editor, rewriteCode } from '../editor.js';
import { Room } from '../room.js';
import { Run, runAt, type Site, sameFunction } from './run.js';
import { type ScannedBody, scanBody } from './scanned-body.js';

const MAX_LENGTH = 120;
/** A call for less than this would cost much time for each byte. */
const MIN_SITE_BYTES = 4;
const LONG_CALL_BYTES = 3;

interface Candidate {
  /** In the order of the code. */
  sites: Site[];
  length: number;
  /** What one site saves before its `call`, and what the function takes. */
  siteBytes: number;
  ownBytes: number;
}

/** The numbers of calls to the functions that a two-byte `call` can name, which `pack` gives to the most called. */
class ShortIndices {
  /** In ascending order. */
  private readonly calls: number[];

  constructor(editor: Editor) {
    const graph = new CallGraph(editor);
    const room = Math.max(0, 0x80 - firstBodyIndex(editor.program));
    const counts = editor.functions().map((id) => graph.sitesOf(id).length);
    this.calls = [...counts, ...new Array<number>(room).fill(0)]
      .sort((a, b) => b - a)
      .slice(0, room)
      .reverse();
  }

  gainOf({ sites: { length: count }, siteBytes, ownBytes }: Candidate): number {
    // A short index is taken from another function, whose calls each grow by a byte.
    const forShortIndex = Math.max(0, count - (this.calls[0] ?? count));
    const fromSites = count * (siteBytes - LONG_CALL_BYTES) + forShortIndex;
    return siteBytes < MIN_SITE_BYTES ? 0 : fromSites - ownBytes;
  }

  add(count: number): void {
    this.calls.push(count);
    this.calls.sort((a, b) => a - b).shift();
  }
}

function candidateOf(runs: readonly Run[]): Candidate {
  const [{ bytes, start, end, passedWebs, inputCount, ending }] = runs;
  const stores = Number(ending !== 'no web');
  return {
    sites: runs.map(({ site }) => site),
    length: end - start,
    siteBytes: bytes - LOCAL_ACCESS_BYTES * (passedWebs.length + stores),
    ownBytes: bytes + LOCAL_ACCESS_BYTES * (inputCount + stores) + FUNCTION_BYTES,
  };
}

/** Grows a run from each instruction, and drops it once it is like no other. */
function findCandidates(all: readonly ScannedBody[], indices: ShortIndices): Candidate[] {
  const candidates: Candidate[] = [];
  const places = all.flatMap((scanned) => scanned.code.map((_, start) => ({ scanned, start })));
  for (const alike of groupBy(places, ({ scanned, start }) => scanned.hashes[start]).values()) {
    const groups = [alike.map((site) => new Run(site))];
    for (let group = groups.pop(); group; group = groups.pop()) {
      for (const runs of groupBy(
        group.filter((run) => run.grow()),
        ({ hash }) => hash,
      ).values()) {
        if (runs.length < 2) continue;
        for (const [ending, whole] of groupBy(runs, (run) => run.ending)) {
          const candidate = ending !== 'unfit' && whole.length > 1 && candidateOf(whole);
          if (candidate && indices.gainOf(candidate) > 0) candidates.push(candidate);
        }
        if (runs[0].end - runs[0].start < MAX_LENGTH) groups.push(runs);
      }
    }
  }
  return candidates;
}

/** Leaves out the sites that overlap each other, or a run that is taken already. */
function withFreeSites(candidate: Candidate): Candidate {
  const { length } = candidate;
  let last: Site | undefined;
  const sites = candidate.sites.filter((site) => {
    const { scanned, start } = site;
    if (last?.scanned === scanned && start < last.start + length) return false;
    for (let at = start; at < start + length; at++) if (scanned.barred[at]) return false;
    last = site;
    return true;
  });
  return { ...candidate, sites };
}

function outline(
  editor: Editor,
  room: Room,
  { sites, length }: Candidate,
  edits: Map<ScannedBody, Map<number, Instr[]>>,
): void {
  const runs = sites.map((site) => runAt(site, length));
  const shared = runs[0].asFunction();
  // Equal hashes are no proof.
  const equal = runs.filter((run) => sameFunction(shared, run.asFunction()));
  if (equal.length < 2 || !editor.mayDeclare(shared.signature)) return;
  if (!room.takeFunction(shared.signature, shared.body.locals.length)) return;
  const id = editor.addFunction(editor.typeFor(shared.signature), {
    ...shared.body,
    code: codeStandingFor(equal.map((run) => run.asFunction().body.code)),
  });
  for (const run of equal) {
    const { scanned, start, end } = run;
    const origin =
      scanned.code.slice(start, end).find((each) => each.origin !== 0 && each.op.effects !== 0)?.origin ?? 0;
    const replacements = edits.get(scanned) ?? new Map<number, Instr[]>();
    edits.set(scanned, replacements);
    for (let at = start; at < end; at++) replacements.set(at, []);
    replacements.set(start, run.replacement(withOrigin(instr(O.call, id), origin)));
    scanned.barred.fill(1, start, end);
  }
}

export function outlineRuns(editor: Editor): boolean {
  const indices = new ShortIndices(editor);
  const all = editor.functions().flatMap((id) => scanBody(editor, id) ?? []);
  // A gain only falls as sites are taken, so a queue of buckets by gain is worked from the top.
  const queue = groupBy(findCandidates(all, indices), (candidate) => indices.gainOf(candidate));
  const room = new Room(editor);
  const edits = new Map<ScannedBody, Map<number, Instr[]>>();
  for (let gain = [...queue.keys()].reduce((a, b) => Math.max(a, b), 0); gain > 0; gain--) {
    for (const candidate of queue.get(gain) ?? []) {
      const left = withFreeSites(candidate);
      const present = indices.gainOf(left);
      if (present < gain) {
        if (present > 0) append(queue, present, left);
        continue;
      }
      outline(editor, room, left, edits);
      indices.add(left.sites.length);
    }
  }
  for (const [{ id, code }, replacements] of edits) {
    const body = { locals: editor.body(id).locals, code: rewriteCode(code, (_, at) => replacements.get(at)) };
    editor.setBody(id, sortLocals(body, editor.signature(id).params.length));
  }
  return edits.size > 0;
}
