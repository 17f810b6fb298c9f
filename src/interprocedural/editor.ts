/** What the module passes work on: a program whose bodies are decoded once, and stored again only if they changed. */

import type { Settings } from '../options.js';
import {
  ALWAYS_INLINE,
  callAnnotations,
  functionAnnotations,
  mergeAnnotations,
  NEVER_INLINE,
} from '../program/annotations.js';
import { functionsNamed } from '../program/functions-named.js';
import { definedFunctions, type Program, storedBody, withBodies } from '../program/program.js';
import { type Redirect, redirectCode, redirectInstr } from '../program/references.js';
import { compact } from '../program/renumber.js';
import { loadBody, storeBody } from '../program/stored-body.js';
import { Claims } from '../verify/claims.js';
import type { Allowance } from '../wasm/host-limits.js';
import { type Body, type Instr, plain } from '../wasm/instr.js';
import { firstBodyIndex, functionType, type ItemSpace, type TypeDef } from '../wasm/module.js';
import { O } from '../wasm/ops.js';
import {
  type BlockType,
  EXTERNREF,
  type Feature,
  FUNCREF,
  heapOf,
  isRef,
  type Signature,
  VOID,
} from '../wasm/types.js';
import { typeIdentities } from '../wasm/validate/type-identity.js';
import { TypeSystem } from '../wasm/validate/type-system.js';
import { BodyIndex } from './body-index.js';

export const TRAPPING_BODY: Body = { locals: [], code: [plain(O.unreachable), plain(O.end)] };

function keyOf({ params, results }: Signature): string {
  return `${params}>${results}`;
}

const hasNewerReference = ({ params, results }: Signature): boolean =>
  [...params, ...results].some((type) => isRef(type) && type !== FUNCREF && type !== EXTERNREF);

interface Decoded {
  body: Body;
  index: BodyIndex | undefined;
}

export interface EditContext {
  settings: Settings;
  features: ReadonlySet<Feature>;
  allowance: Allowance;
}

export class Editor {
  readonly settings: Settings;
  readonly allowance: Allowance;
  /** Without typed references, the type that validation gives to `ref.func` cannot be written in a signature. */
  readonly hasTypedReferences: boolean;
  /** Passes may replace its fields and change its lists. Its `bodies` lag behind `body` until `snapshot`. */
  program: Program;
  /** The functions that the function passes have not seen in their present form. */
  readonly pending: Set<number>;
  /** For the inliner, by function: how many locals it had before anything was inlined into it. */
  readonly ownFrames = new Map<number, number>();
  /** Subtyping, also among the types that passes add. No reference ever has an added type. */
  readonly types: TypeSystem;
  /** The functions that the user wants in stack traces, by an option or an annotation. They are never inlined, merged or copied. */
  readonly keepFrames: ReadonlySet<number>;
  /** What the current pass says that it did, for the checker. */
  claims = new Claims();
  /** Each function into which the current pass has copied the code of another. */
  copied: [to: number, from: number][] = [];
  /** Whether the inliner has taken a callee that it would have left without the setting `inlineLarge`. */
  inlinedLarge = false;
  private readonly hasNewerTypes: boolean;
  private readonly hasNeverInlinedCall: boolean;
  /** By function. */
  private readonly decoded: (Decoded | undefined)[];
  private readonly unstored = new Set<number>();
  private identities: number[] = [];
  private readonly plainTypes = new Map<string, number>();

  constructor(program: Program, { settings, features, allowance }: EditContext) {
    this.settings = settings;
    this.allowance = allowance;
    this.hasTypedReferences = features.has('function-references') || features.has('gc');
    this.hasNewerTypes = program.types.some((type) => type.kind !== 'func' || hasNewerReference(type));
    this.program = ownCopy({ ...program, types: [...program.types] });
    this.decoded = new Array(program.functions.length);
    this.types = new TypeSystem(this.program.types);
    this.pending = new Set(definedFunctions(program));
    const neverInlined = [...program.annotations.functions].filter(([, { inline }]) => inline === NEVER_INLINE);
    this.keepFrames = new Set([...functionsNamed(program, settings.noInline), ...neverInlined.map(([id]) => id)]);
    this.hasNeverInlinedCall = [...program.annotations.instructions.values()].some(
      ({ inline }) => inline === NEVER_INLINE,
    );
    program.types.forEach((type, id) => {
      const isPlain = type.kind === 'func' && type.final && type.groupSize === 1 && type.supertypes.length === 0;
      // A type that names itself is another type than one that names it from outside.
      const namesItself = [...type.params, ...type.results].some((each) => isRef(each) && heapOf(each) === id);
      if (isPlain && !namesItself && !this.plainTypes.has(keyOf(type))) this.plainTypes.set(keyOf(type), id);
    });
  }

  startPass(): Claims {
    this.copied = [];
    this.claims = new Claims();
    return this.claims;
  }

  functions(): number[] {
    return definedFunctions(this.program);
  }

  hasBody(id: number): boolean {
    return id >= firstBodyIndex(this.program);
  }

  signature(id: number): TypeDef {
    return functionType(this.program, id);
  }

  /** By type: a number that is equal for equal types. */
  typeIdentities(): readonly number[] {
    if (this.identities.length !== this.program.types.length) this.identities = typeIdentities(this.program.types);
    return this.identities;
  }

  /** What `@binaryen.inline` asks of a direct call. "Never", on the call or on its callee, wins over "always". */
  inlineHint(call: Instr): 'never' | 'always' | undefined {
    const ofCall = callAnnotations(this.program, call).inline;
    const ofCallee = functionAnnotations(this.program, call.index).inline;
    if (ofCall === NEVER_INLINE || ofCallee === NEVER_INLINE) return 'never';
    // A merged call may also stand for one that had the mark.
    if (this.hasNeverInlinedCall && this.program.inlined.source(call.origin).merged) return 'never';
    return ofCall === ALWAYS_INLINE || ofCallee === ALWAYS_INLINE ? 'always' : undefined;
  }

  /** Bodies are never changed in place, so one may key a cache. */
  body(id: number): Body {
    return this.decode(id).body;
  }

  index(id: number): BodyIndex {
    const decoded = this.decode(id);
    decoded.index ??= new BodyIndex(decoded.body);
    return decoded.index;
  }

  private decode(id: number): Decoded {
    this.decoded[id] ??= { body: loadBody(storedBody(this.program, id)), index: undefined };
    return this.decoded[id];
  }

  setBody(id: number, body: Body): void {
    this.setBodyQuietly(id, body);
    this.pending.add(id);
  }

  /** For a change that gives the function passes nothing new to do. */
  setBodyQuietly(id: number, body: Body): void {
    this.decoded[id] = { body, index: undefined };
    this.unstored.add(id);
  }

  /** Replaces the instructions of a body for which `replace` gives something. Says whether there were any. */
  rewrite(id: number, replace: (each: Instr, at: number) => readonly Instr[] | undefined): boolean {
    const body = this.body(id);
    const code = rewriteCode(body.code, replace);
    if (code !== body.code) this.setBody(id, { ...body, code });
    return code !== body.code;
  }

  /** A quicker `rewrite`, for a `replace` that is pure and takes only instructions that name something outside the body. */
  rewriteReferences(id: number, replace: (each: Instr, at: number) => readonly Instr[] | undefined): boolean {
    const body = this.body(id);
    return this.index(id).positions.some((at) => replace(body.code[at], at)) && this.rewrite(id, replace);
  }

  private redirectAnnotations(redirect: Redirect): void {
    const { program } = this;
    for (const id of program.annotations.functions.size > 0 ? program.functions.keys() : []) {
      const survivor = redirect('func', id);
      if (survivor === id) continue;
      const merged = mergeAnnotations(functionAnnotations(program, survivor), functionAnnotations(program, id));
      program.annotations.functions.set(survivor, merged);
    }
  }

  /** A function that takes the place of another takes on what its annotations ask. */
  redirectBodies(redirect: Redirect): boolean {
    this.redirectAnnotations(redirect);
    let changed = false;
    for (const id of this.functions()) {
      const body = this.body(id);
      if (this.index(id).positions.every((at) => redirectInstr(body.code[at], redirect) === body.code[at])) continue;
      this.setBodyQuietly(id, { ...body, code: redirectCode(body.code, redirect) });
      changed = true;
    }
    return changed;
  }

  addFunction(type: number, body: Body): number {
    const id = this.program.functions.push(type) - 1;
    this.program.bodies.push(new Uint8Array());
    this.program.origins.push(0);
    const { functions, instructions } = this.program.annotations;
    if (instructions.size > 0) functions.set(id, { isSynthesized: true });
    this.setBody(id, body);
    return id;
  }

  /** webpack's parser reads only the types of WebAssembly 2.0, so the first newer one must not be ours. */
  mayDeclare(signature: Signature): boolean {
    return this.hasNewerTypes || !hasNewerReference(signature);
  }

  /** The id of a final function type in a group of its own, which is added if there is none. */
  typeFor({ params, results }: Signature): number {
    const { types } = this.program;
    const key = keyOf({ params, results });
    const id = this.plainTypes.get(key) ?? types.length;
    this.plainTypes.set(key, id);
    types[id] ??= {
      kind: 'func',
      params,
      results,
      fields: [],
      final: true,
      supertypes: [],
      groupStart: id,
      groupSize: 1,
    };
    return id;
  }

  blockTypeFor(results: Signature['results']): BlockType {
    return results.length > 1 ? ~this.typeFor({ params: [], results }) : (results[0] ?? VOID);
  }

  /** Says whether any of them was still there. */
  remove(space: ItemSpace, ids: readonly number[]): boolean {
    const { removed } = this.program;
    const fresh = ids.filter((id) => !removed[space].has(id));
    if (fresh.length === 0) return false;
    this.program.removed = { ...removed, [space]: new Set([...removed[space], ...fresh]) };
    for (const id of space === 'func' ? fresh : []) {
      // Its calls would go stale as signatures change.
      if (this.hasBody(id)) this.setBodyQuietly(id, TRAPPING_BODY);
      this.pending.delete(id);
    }
    return true;
  }

  /** The program as it is now. Later edits do not reach it, though it may gain types. */
  snapshot(): Program {
    const stored = [...this.unstored].map((id) => [id, storeBody(this.body(id))] as const);
    this.unstored.clear();
    const program = withBodies(this.program, stored);
    this.program = ownCopy(program);
    return program;
  }

  /** The program without its removed items, and so fit to encode. */
  compacted(): Program {
    return compact(this.snapshot(), (id) => this.body(id));
  }

  /** Takes back all since a snapshot. */
  restore(program: Program): void {
    this.decoded.fill(undefined);
    this.unstored.clear();
    this.program = ownCopy(program);
    this.pending.clear();
    for (const id of this.functions()) this.pending.add(id);
  }

  /** For the function passes, which replace the pending bodies. Decoded, those take twenty times their size, so they go now. */
  handOver(): { program: Program; pending: number[] } {
    const handed = { program: this.snapshot(), pending: [...this.pending] };
    for (const id of this.pending) this.decoded[id] = undefined;
    this.pending.clear();
    return handed;
  }

  /** Goes on from `handOver`, with the bodies that the function passes made of the pending functions. */
  resume(program: Program): void {
    this.program = ownCopy(program);
  }
}

function ownCopy(program: Program): Program {
  const { functions, globals, elements, data, bodies, origins } = program;
  return {
    ...program,
    functions: [...functions],
    globals: [...globals],
    elements: [...elements],
    data: [...data],
    bodies: [...bodies],
    origins: [...origins],
    annotations: { ...program.annotations, functions: new Map(program.annotations.functions) },
  };
}

/** Gives the same array if `replace` gives nothing. */
export function rewriteCode(
  code: Instr[],
  replace: (each: Instr, at: number) => readonly Instr[] | undefined,
): Instr[] {
  let result: Instr[] | undefined;
  for (let at = 0; at < code.length; at++) {
    const replacement = replace(code[at], at);
    if (!replacement) {
      result?.push(code[at]);
      continue;
    }
    result ??= code.slice(0, at);
    for (const each of replacement) result.push(each);
  }
  return result ?? code;
}
