/**
 * Runs modules on V8, with the imports that `host.ts` lists. What this Node is too old for (GC, `try_table`, memory64,
 * several memories) runs on Deno's V8 instead, so every test runs everywhere.
 */
import assert from 'node:assert/strict';
import { askIn } from './engine-client.js';
import { type Call, QUESTIONS } from './host.js';

export type { Call };

export const ENGINE_HAS_WASM_3 = Number.parseInt(process.versions.node, 10) >= 24;

async function ask<T>(question: keyof typeof QUESTIONS, modules: Uint8Array[], calls: Call[]): Promise<T> {
  const runsHere = ENGINE_HAS_WASM_3 || WebAssembly.validate(modules[0] as BufferSource);
  return (runsHere ? QUESTIONS[question](modules, calls) : await askIn('deno', question, modules, calls)) as T;
}

/**
 * The first thing that a host could tell the two modules apart by, or undefined if there is none. A `provider`
 * exports what they import, by its place in the list of imports.
 *
 *   assert.ifError(await difference(input, output, [{ name: 'f', args: [1] }]));
 */
export function difference(
  before: Uint8Array,
  after: Uint8Array,
  calls: Call[],
  provider?: Uint8Array,
): Promise<string | undefined> {
  return ask('difference', provider ? [before, after, provider] : [before, after], calls);
}

/** The same on JavaScriptCore, if that takes the original. */
export async function differenceOnJsc(
  before: Uint8Array,
  after: Uint8Array,
  calls: Call[],
  provider?: Uint8Array,
): Promise<{ refusal?: string; difference?: string }> {
  const refusal = (await askIn('bun', 'refusal', [before], [])) as string | undefined;
  if (refusal) return { refusal };
  const modules = provider ? [before, after, provider] : [before, after];
  return { difference: (await askIn('bun', 'difference', modules, calls)) as string | undefined };
}

/** The export `f` must do the same in both modules, when it is called with each of `args` in turn. */
export async function assertSameCalls(before: Uint8Array, after: Uint8Array, args = [0, 1, 2]): Promise<void> {
  const calls = args.map((argument) => ({ name: 'f', args: [argument] }));
  assert.ifError(await difference(before, after, calls));
}

/** For each call, what the host saw, such as `['log(1)', 'returned 2']`. If the module fails to start, only that. */
export function eventsOf(bytes: Uint8Array, calls: Call[]): Promise<string[][]> {
  return ask('events', [bytes], calls);
}

/** Why V8 does not take the module, or undefined if it does. */
export function refusalOf(bytes: Uint8Array): Promise<string | undefined> {
  return ask('refusal', [bytes], []);
}
