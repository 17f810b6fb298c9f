/**
 * `--compress-data`: stores data in the form that is smallest for the goal, and adds a start function that restores it.
 *
 *   (data (i32.const 64) "\01\02\03…")   →   (data (i32.const 64) "\01\01\01…") (start $restore)
 */

import { type EditContext, Editor } from '../interprocedural/editor.js';
import { Room } from '../interprocedural/room.js';
import type { Goal, Settings } from '../options.js';
import { mayRunUnfinished } from '../program/instantiation.js';
import type { Program } from '../program/program.js';
import { namesDataSegment } from '../program/references.js';
import { sizeUnderSync } from '../support/compress.js';
import { encodeBody } from '../wasm/encode-code.js';
import { fitsInFunction } from '../wasm/host-limits.js';
import { constInstr, type Instr, instr, plain } from '../wasm/instr.js';
import type { Module } from '../wasm/module.js';
import { NameKind, withNames } from '../wasm/names.js';
import { O } from '../wasm/ops.js';
import { I32 } from '../wasm/types.js';
import { applyFilters, findTables } from './choose-filters.js';
import { loadRoutines, type Routine } from './decoder.js';
import { FILTERS } from './filters.js';
import { compress } from './lz.js';
import { type DataRun, imageOf, type MemoryImage } from './memory-image.js';

/** Zeros between segments cost our compressor less than another call, but the start must write them. */
const MAX_GAP: Readonly<Record<Goal, number>> = { raw: 4096, gzip: 0, brotli: 0 };
/** A call with three addresses. */
const CALL_BYTES = 16;
/** The compressor keeps 44 bytes for each. */
const MAX_RUN_BYTES = 16 * 1024 * 1024;

const NO_VALUES = { params: [], results: [] };

interface Call {
  routine: Routine;
  args: Instr[];
}

interface Stored {
  run: DataRun;
  bytes: Uint8Array;
  calls: Call[];
}

interface DataContext extends EditContext {
  fallBack(reason: string, count: number): void;
}

const constant = (value: number): Instr => constInstr(I32, value | 0);

function store(run: DataRun, { scratch }: MemoryImage, goal: Goal): Stored {
  const { base, address } = run;
  const at = (offset: number): Instr[] =>
    base ? [base, constant(offset), plain(O.i32Add)] : [constant(address + offset)];
  const filters = FILTERS.filter(({ transposed }) => !transposed || scratch.length > 0);
  const sizeOf = (bytes: Uint8Array): number =>
    goal === 'raw' ? compress(bytes).stored.length : sizeUnderSync(goal, bytes);
  const tables = findTables(run.bytes, address, filters);
  const { stored, regions } = applyFilters(run.bytes, tables, { sizeOf, scratchBytes: scratch.length });
  const calls = regions.flatMap(({ start, end, filter: { stride, difference, transposed } }): Call[] => {
    const args = [...at(start), constant(end - start), constant(stride)];
    return [
      ...(transposed ? [{ routine: 'transposition' as const, args: [...args, constant(scratch.address)] }] : []),
      ...(difference ? [{ routine: difference, args }] : []),
    ];
  });
  if (goal !== 'raw') return { run, bytes: stored, calls };
  if (stored.length <= CALL_BYTES) return { run, bytes: stored, calls: [] };
  const { stored: bytes, decodedLength } = compress(stored);
  const saved = stored.length - bytes.length;
  const decompress: Call = { routine: 'lz', args: [0, saved, decodedLength].flatMap(at) };
  return { run, bytes, calls: saved > CALL_BYTES ? [decompress, ...calls] : [] };
}

function namesSegments(editor: Editor): boolean {
  return editor.program.hasDataCount && editor.functions().some((id) => editor.body(id).code.some(namesDataSegment));
}

/** What is stored ends where the run ends. Code finds every active segment empty, so only their number can matter. */
function replaceSegments(editor: Editor, runs: readonly Stored[]): void {
  const { data } = editor.program;
  for (const { run, bytes } of runs) {
    const [first, ...others] = run.segments;
    const offset = run.base
      ? data[first].offset
      : [constant(run.address + run.bytes.length - bytes.length), plain(O.end)];
    data[first] = { ...data[first], offset, bytes };
    for (const id of others) data[id] = { ...data[id], bytes: new Uint8Array() };
  }
  const emptied = runs.flatMap(({ run }) => run.segments.slice(1));
  if (emptied.length > 0 && !namesSegments(editor)) editor.remove('data', emptied);
}

/** Says whether the hosts' limits leave room for it. */
async function addStart(editor: Editor, calls: readonly Call[]): Promise<boolean> {
  const names = new Map<number, string>();
  const ids = new Map<Routine, number>();
  const room = new Room(editor);
  if (!room.takeFunction(NO_VALUES)) return false;
  for (const [routine, { signature, body }] of await loadRoutines()) {
    if (!calls.some((call) => call.routine === routine)) continue;
    if (!room.takeFunction(signature, body.locals.length)) return false;
    const id = editor.addFunction(editor.typeFor(signature), body);
    ids.set(routine, id);
    names.set(id, `wasmfold.undo-${routine}`);
  }
  const { start } = editor.program;
  const code = calls.flatMap(({ routine, args }) => [...args, instr(O.call, ids.get(routine))]);
  code.push(...(start === undefined ? [] : [instr(O.call, start)]), plain(O.end));
  if (!fitsInFunction(editor.allowance, encodeBody({ locals: [], code }), 0)) return false;
  const restore = editor.addFunction(editor.typeFor(NO_VALUES), { locals: [], code });
  names.set(restore, 'wasmfold.restore-data');
  editor.program = withNames({ ...editor.program, start: restore }, ({ direct }) => {
    for (const [id, name] of names) direct.get(NameKind.func)?.set(id, name);
  });
  return true;
}

function whyLeft({ base, bytes }: DataRun, goal: Goal): string | undefined {
  if (goal !== 'raw') return undefined;
  if (base) return 'a shorter segment at an imported address might fit where the whole one traps';
  return bytes.length > MAX_RUN_BYTES ? `a segment has more than ${MAX_RUN_BYTES} bytes` : undefined;
}

/** Gives the same program if there is nothing to gain. The caller judges whether the result pays for its decoder. */
export async function compressData(program: Program, context: DataContext): Promise<Program> {
  const { settings, fallBack } = context;
  const { goal } = settings;
  const passive = program.data.filter(({ offset, bytes }) => !offset && bytes.length > 0).length;
  if (passive > 0) fallBack('code may copy a passive segment at any time', passive);
  const image = imageOf(program, MAX_GAP[goal], settings.zeroFilledMemory);
  if ('declined' in image) {
    fallBack(image.declined, 1);
    return program;
  }
  const runs = image.runs.flatMap((run) => {
    const reason = whyLeft(run, goal);
    if (reason) fallBack(reason, 1);
    return reason ? [] : [store(run, image, goal)].filter(({ calls }) => calls.length > 0);
  });
  if (runs.length === 0) return program;
  const editor = new Editor(program, context);
  if (mayRunUnfinished(program) && namesSegments(editor)) {
    fallBack('code may read an active segment after instantiation has failed', 1);
    return program;
  }
  replaceSegments(editor, runs);
  const calls = runs.flatMap((run) => run.calls);
  if (await addStart(editor, calls)) return editor.compacted();
  fallBack("the code that restores the data would pass a host's limit", 1);
  return program;
}

/** The filters that find most of what there is. */
const COMMON_FILTERS = FILTERS.filter(
  ({ stride, difference }) => (stride === 2 || stride === 4) && difference !== 'sub8',
);
/** Fitted on the corpus: the share of an estimate, or for `raw` of gzip's saving, that comes true. */
const SHARE_REALIZED = 0.8;

/** A quick guess at the bytes that `compressData` would save. */
export function likelySaving(module: Module, { goal, zeroFilledMemory }: Settings): number {
  const image = imageOf(module, 0, zeroFilledMemory);
  const runs = 'declined' in image ? [] : image.runs.filter((run) => !whyLeft(run, goal));
  if (goal === 'raw') {
    const all = Buffer.concat(runs.map(({ bytes }) => bytes));
    return SHARE_REALIZED * (all.length - sizeUnderSync('gzip', all));
  }
  const tables = runs.flatMap(({ bytes, address }) => findTables(bytes, address, COMMON_FILTERS));
  return SHARE_REALIZED * tables.reduce((sum, { estimatedSaving }) => sum + estimatedSaving, 0);
}
