/** Checks the module passes and the final numbering, and takes back what must not stand. */
import type { Editor } from '../../interprocedural/editor.js';
import { type RunPasses, runModulePasses } from '../../interprocedural/module-passes.js';
import type { Settings } from '../../options.js';
import { type Program, storedBody, withBodies } from '../../program/program.js';
import { renumberBody } from '../../program/renumber.js';
import { loadBody, storeBody } from '../../program/stored-body.js';
import type { Report } from '../../result.js';
import type { Pool } from '../../runtime/pool.js';
import { Driver, type Pass } from '../../support/driver.js';
import type { Module } from '../../wasm/module.js';
import { typeIdentities } from '../../wasm/validate/type-identity.js';
import { checkPass } from '../check-pass.js';
import { checkRenumbering } from '../check-renumbering.js';
import type { Claims } from '../claims.js';
import { type Coverage, inheritDoubts, isRefused, noteRefusal, noteUndecided } from './coverage.js';

interface Checking {
  settings: Settings;
  coverage: Coverage;
  report: Report;
  pool: Pool;
}

/** Whether a function's earlier body still fits into the module. */
function keepsDeclarations(before: Program, after: Program, { signatures }: Claims): boolean {
  const isSame = (field: 'functions' | 'globals' | 'data'): boolean =>
    before[field].every((item, id) => item === after[field][id]);
  return (
    signatures.length === 0 &&
    before.removed === after.removed &&
    isSame('functions') &&
    isSame('globals') &&
    isSame('data')
  );
}

/** The pass, followed under `--verify` by its check. */
function checked(pass: Pass<Editor>, context: Checking, driver: Driver): Pass<Editor> {
  const { settings, coverage, report } = context;
  const run = (editor: Editor): boolean => {
    const before = settings.verify ? editor.snapshot() : undefined;
    const claims = editor.startPass();
    const changed = pass.run(editor);
    for (const [caller, callee] of editor.copied) inheritDoubts(coverage, caller, callee);
    if (!before || !changed) return changed;
    const after = editor.snapshot();
    const { functions, declaration } = driver.time('check-module', () => checkPass(before, after, claims));
    if (declaration) throw new Error(`${pass.name} changed ${declaration}`);
    const refused = [...functions].filter(([func, doubt]) =>
      isRefused(doubt, `function ${func} after ${pass.name}`, settings),
    );
    for (const [, doubt] of refused) noteRefusal(report.fallbacks, pass.name, doubt);
    if (refused.length > 0 && !keepsDeclarations(before, after, claims)) {
      editor.restore(before);
      return false;
    }
    for (const [func] of refused) {
      editor.setBody(func, loadBody(storedBody(before, func)));
      functions.delete(func);
    }
    for (const [func, { reason }] of functions) noteUndecided(coverage, 'whole', func, reason);
    return true;
  };
  return { name: pass.name, run };
}

export function checkedPasses(context: Checking): RunPasses {
  const driver = new Driver(context.settings, context.report);
  return (passes, editor) =>
    runModulePasses(
      passes.map((pass) => checked(pass, context, driver)),
      editor,
      driver,
    );
}

function typeMoves(before: Module, after: Module): Int32Array {
  const known = new Map<string, number>();
  const places = new Map(typeIdentities(after.types, known).map((identity, index) => [identity, index]));
  return Int32Array.from(typeIdentities(before.types, known), (identity) => places.get(identity) ?? -1);
}

/**
 * Checks a program against the one from which it was renumbered. `written` is what a decoder reads from its bytes.
 * A function that must not stand gets its earlier body, renumbered, and is checked again.
 */
export async function withNumberingChecked(program: Program, written: Module, context: Checking): Promise<Program> {
  const { settings, coverage, report, pool } = context;
  if (!coverage.isOn) return program;
  const { from, moved } = program.renumbered ?? { from: program, moved: {} };
  if (written.bodies.some((bytes, at) => Buffer.compare(bytes, program.bodies[at]) !== 0))
    throw new Error('a body was not written as it is');
  const check = async ({ bodies }: Program): ReturnType<typeof checkRenumbering> => {
    const doubts = await checkRenumbering(from, { ...written, bodies }, moved, pool);
    if (doubts.declaration) throw new Error(`renumbering changed ${doubts.declaration}`);
    return doubts;
  };
  let result = program;
  let { functions } = await check(program);
  const refused = [...functions].filter(([func, doubt]) =>
    isRefused(doubt, `function ${func} after packing`, settings),
  );
  if (refused.length > 0) {
    const withTypes = { ...moved, type: typeMoves(from, written) };
    const earlier = refused.map(
      ([func]) =>
        [moved.func?.[func] ?? func, storeBody(renumberBody(loadBody(storedBody(from, func)), withTypes))] as const,
    );
    result = withBodies(program, earlier);
    ({ functions } = await check(result));
    const left = [...functions.values()].find(({ isDifferent }) => isDifferent);
    if (left) throw new Error(`renumbering changed a function: ${left.reason}`);
    for (const [, doubt] of refused) noteRefusal(report.fallbacks, 'pack', doubt);
  }
  for (const [func, { reason }] of functions) noteUndecided(coverage, 'lowering', func, reason);
  const ids = new Array<number>(result.functions.length).fill(-1);
  for (const [func, index] of moved.func?.entries() ?? []) if (index >= 0) ids[index] = coverage.ids[func] ?? func;
  if (moved.func) coverage.ids = ids;
  return result === program && !program.renumbered ? program : { ...result, renumbered: undefined };
}
