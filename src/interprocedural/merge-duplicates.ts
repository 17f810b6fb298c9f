/**
 * Makes one function of those that have the same type and code. Two functions that the host could tell apart stay
 * two, and so do two imports of one name, which it may bind to different things.
 *
 *   (func $a i32.const 1) (func $b i32.const 1) … call $b   →   (func $a i32.const 1) … call $a
 */

import { functionAnnotations } from '../program/annotations.js';
import { type Redirect, redirectCode, redirectDeclarations } from '../program/references.js';
import { groupBy } from '../support/collections.js';
import { mix } from '../support/hash.js';
import { encodeBody } from '../wasm/encode-code.js';
import { withFields } from '../wasm/instr.js';
import { codeStandingFor } from '../wasm/origin.js';
import { CallGraph, isDirectCall, stronglyConnected } from './call-graph.js';
import { type Editor, rewriteCode } from './editor.js';
import { functionsSeenByHost } from './function-identity.js';

/** Takes functions with keys that are equal for duplicates, and chooses the ones that stand in for others. */
class Duplicates {
  readonly replaced = new Set<number>();
  private readonly classOf = new Map<number, { first: number; survivor: number }>();
  private readonly byKey = new Map<string, { first: number; survivor: number }>();

  constructor(private readonly seenByHost: ReadonlySet<number>) {}

  add(id: number, key: string): void {
    const twins = this.byKey.get(key) ?? { first: id, survivor: id };
    this.byKey.set(key, twins);
    if (twins.first !== id) {
      const isSeen = this.seenByHost.has(id);
      if (isSeen && this.seenByHost.has(twins.survivor)) return;
      this.replaced.add(isSeen ? twins.survivor : id);
      if (isSeen) twins.survivor = id;
    }
    this.classOf.set(id, twins);
  }

  /** For keys, since it does not change as more functions are added. */
  readonly toFirst: Redirect = (space, id) => (space === 'func' ? (this.classOf.get(id)?.first ?? id) : id);
  readonly toSurvivor: Redirect = (space, id) => (space === 'func' ? (this.classOf.get(id)?.survivor ?? id) : id);
}

export function mergeDuplicates(editor: Editor): boolean {
  const { program } = editor;
  const graph = new CallGraph(editor);
  const duplicates = new Duplicates(functionsSeenByHost(editor));
  const identities = editor.typeIdentities();
  // What is promised of one function must not come to hold for the calls of another.
  const typeOf = (id: number): string => {
    const { removableIfUnused, idempotent } = functionAnnotations(program, id);
    return `${identities[program.functions[id]]} ${removableIfUnused} ${idempotent}`;
  };
  // Callees come first, so that callers which differ only in duplicate callees are found in the same sweep.
  const order = stronglyConnected(editor.functions(), (id) => graph.calleesOf(id)).flat();
  const defined = order.filter((id) => editor.hasBody(id) && !editor.keepFrames.has(id));
  const hashOf = (id: number): number => mix(editor.index(id).hash, identities[program.functions[id]]);
  const alike = groupBy(defined, hashOf);
  const itself = program.functions.length;
  for (const id of defined.filter((each) => alike.get(hashOf(each))?.length !== 1)) {
    const { locals, code } = editor.body(id);
    const normal = rewriteCode(redirectCode(code, duplicates.toFirst), (each) =>
      isDirectCall(each) && each.index === id ? [withFields(each, { index: itself })] : undefined,
    );
    duplicates.add(id, `${typeOf(id)} ${Buffer.from(encodeBody({ locals, code: normal })).toString('latin1')}`);
  }
  for (const [id, replaced] of groupBy(duplicates.replaced, (each) => duplicates.toSurvivor('func', each))) {
    const copies = [id, ...replaced].map((each) => editor.body(each).code);
    editor.setBodyQuietly(id, { ...editor.body(id), code: codeStandingFor(copies) });
  }
  if (!editor.remove('func', [...duplicates.replaced])) return false;
  for (const id of duplicates.replaced) editor.claims.merged.set(id, duplicates.toSurvivor('func', id));
  editor.redirectBodies(duplicates.toSurvivor);
  editor.program = redirectDeclarations(editor.program, duplicates.toSurvivor);
  return true;
}
