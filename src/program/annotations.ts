/**
 * Code annotations: what a toolchain says about a function or one of its instructions, in a custom section for each kind.
 * A function's go by its id, and an instruction's by its origin, so they hold for inlined copies too.
 */
import type { Instr } from '../wasm/instr.js';
import type { InlinedOrigins } from './inlined-origins.js';

export interface Annotations {
  /** For engines: 1 if a branch's condition is likely to be true, or else 0. Passes find it with `branchHint`. */
  branchHint?: number;
  /** For engines: how much inlining is wanted, from 0 for never to 127 for always. */
  engineInline?: number;
  /** The same scale, for optimizers. */
  inline?: number;
  /** The host calls this function through a reference, so an optimizer must keep it even in a closed world. */
  jsCalled?: true;
  /** A call whose results are not used may be removed, whatever its effects. */
  removableIfUnused?: true;
  /** A second call with the same arguments has no effect, and gives the same results. */
  idempotent?: true;
  /** In no section: a pass made this function. A call to it has the origin of some code that it replaced. */
  isSynthesized?: true;
}

export interface ProgramAnnotations {
  /** By id. */
  functions: Map<number, Annotations>;
  /** By offset in the input. */
  instructions: ReadonlyMap<number, Annotations>;
}

/** The part of a `Program` that is read here. */
interface Annotated {
  annotations: ProgramAnnotations;
  inlined: InlinedOrigins;
}

export const NEVER_INLINE = 0;
export const ALWAYS_INLINE = 127;

const NONE: Readonly<Annotations> = {};

export function hasAnnotations({ annotations }: Annotated): boolean {
  return annotations.functions.size > 0 || annotations.instructions.size > 0;
}

export function functionAnnotations({ annotations }: Annotated, id: number): Readonly<Annotations> {
  return annotations.functions.get(id) ?? NONE;
}

/** Those of the call itself. What its callee's annotations promise holds for it as well. */
export function callAnnotations(program: Annotated, call: Instr): Readonly<Annotations> {
  const { annotations, inlined } = program;
  if (annotations.instructions.size === 0) return NONE;
  const { offset, merged } = inlined.source(call.origin);
  const own = annotations.instructions.get(offset) ?? NONE;
  // Such a call also does the work of other code, of which nothing may have been promised.
  const doesMore = merged || (call.op.space === 'func' && functionAnnotations(program, call.index).isSynthesized);
  return doesMore ? { ...own, removableIfUnused: undefined, idempotent: undefined } : own;
}

/** The annotations of a function that does the work of two. A duty of either binds it, and a promise must be of both. */
export function mergeAnnotations(a: Annotations, b: Annotations): Annotations {
  const common = <Kind extends keyof Annotations>(kind: Kind): Annotations[Kind] | undefined =>
    a[kind] === b[kind] ? a[kind] : undefined;
  return {
    engineInline: common('engineInline'),
    inline: common('inline'),
    jsCalled: a.jsCalled ?? b.jsCalled,
    removableIfUnused: common('removableIfUnused'),
    idempotent: common('idempotent'),
    isSynthesized: a.isSynthesized ?? b.isSynthesized,
  };
}
