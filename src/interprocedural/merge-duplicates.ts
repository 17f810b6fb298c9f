/**
 * Makes one function of those that have the same type and code, and one import of those that ask for the same thing.
 * An exported function stays itself, since the host can tell it from every other.
 *
 *   (func $a i32.const 1) (func $b i32.const 1) … call $b   →   (func $a i32.const 1) … call $a
 */
import { groupBy } from '../collections.js';
import { redirectCode, redirectDeclarations } from '../program/references.js';
import { encodeBody } from '../wasm/encode-code.js';
import { withFields } from '../wasm/instr.js';
import { typeIdentities } from '../wasm/validate/type-identity.js';
import { X } from './x.js';
import { CallGraph, isDirectCall, stronglyConnected } from './call-graph.js';
import { type Editor, rewriteCode } from './editor.js';

/** Functions by a key that is equal for duplicates, and the one that stands in for each of the others. */
class Duplicates {
  readonly replacements = new Map<number, number>();
  private readonly exported: Set<number>;
  /** A function that a reference can name never gives way to an exported one, or the two would become equal. */
  private readonly first = { exported: new Map<string, number>(), internal: new Map<string, number>() };

  constructor(
    private readonly editor: Editor,
    private readonly graph: CallGraph,
  ) {
    this.exported = new Set(editor.program.exports.filter(({ kind }) => kind === 'func').map(({ index }) => index));
    if (X('ident')) this.exported = graph.addressTaken;
  }

  add(id: number, key: string): void {
    const firsts = this.exported.has(id) ? this.first.exported : this.first.internal;
    const twin = firsts.get(key) ?? (this.graph.addressTaken.has(id) ? undefined : this.first.exported.get(key));
    if (twin === undefined) firsts.set(key, id);
    else if (!this.exported.has(id)) this.replacements.set(id, twin);
  }

  readonly redirect = (space: string, id: number): number =>
    space === 'func' ? (this.replacements.get(id) ?? id) : id;

  apply(): boolean {
    const { editor, replacements, redirect } = this;
    if (replacements.size === 0) return false;
    editor.remove('func', [...replacements.keys()]);
    editor.redirectBodies(redirect);
    editor.program = redirectDeclarations(editor.program, redirect);
    return true;
  }
}

export function mergeDuplicates(editor: Editor): boolean {
  const { program } = editor;
  const graph = new CallGraph(editor);
  const duplicates = new Duplicates(editor, graph);
  const identities = typeIdentities(program.types);
  const typeOf = (id: number): number => identities[program.functions[id]];
  for (const { kind, index, module, name } of program.imports) {
    if (kind !== 'func' || program.removed.func.has(index)) continue;
    duplicates.add(index, JSON.stringify([module, name, typeOf(index)]));
  }
  // Callees come first, so that callers which differ only in duplicate callees are found in the same sweep.
  const order = stronglyConnected(editor.functions(), (id) => graph.calleesOf(id)).flat();
  const defined = order.filter((id) => editor.hasBody(id));
  const outline = (id: number): string => `${typeOf(id)} ${editor.body(id).code.length}`;
  const alike = groupBy(defined, outline);
  for (const id of defined.filter((each) => alike.get(outline(each))?.length !== 1)) {
    const { locals, code } = editor.body(id);
    const itself = program.functions.length;
    const normal = rewriteCode(redirectCode(code, duplicates.redirect), (each) =>
      isDirectCall(each) && each.index === id ? [withFields(each, { index: itself })] : undefined,
    );
    duplicates.add(id, `${typeOf(id)} ${Buffer.from(encodeBody({ locals, code: normal })).toString('latin1')}`);
  }
  return duplicates.apply();
}
