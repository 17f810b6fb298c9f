/** The last stage: whatever the others did, the output must be able to stand in for the input. */
import { messageOf } from '../support/errors.js';
import { decodeModule } from '../wasm/decode-module.js';
import { featuresOf, withFoundations } from '../wasm/features.js';
import { type Allowance, limitPassed } from '../wasm/host-limits.js';
import { importCount, type Module } from '../wasm/module.js';
import { SectionId } from '../wasm/sections.js';
import type { Feature } from '../wasm/types.js';
import { validateModule } from '../wasm/validate/validate-module.js';
import { independentInterfaceOf } from './independent-interface.js';
import { type Interface, interfaceChange, interfaceOf } from './interface.js';

interface Input {
  bytes: Uint8Array;
  module: Module;
  features: ReadonlySet<Feature>;
  allowance: Allowance;
}

/** Not an `InputError`, since the fault is ours. */
function reject(reason: string): never {
  throw new Error(`the output failed its check: ${reason}`);
}

function orReject<T>(action: () => T): T {
  try {
    return action();
  } catch (error) {
    return reject(messageOf(error));
  }
}

/** An engine that rejects the input too only lacks one of its proposals. */
async function checkWithEngine(input: Uint8Array, output: Uint8Array): Promise<void> {
  if (WebAssembly.validate(output as BufferSource) || !WebAssembly.validate(input as BufferSource)) return;
  await WebAssembly.compile(output as BufferSource).catch((error) => reject(messageOf(error)));
}

/** Why a valid module could not replace the input in every host and engine that runs the input, if it could not. */
function incompatibility(input: Omit<Input, 'bytes'>, output: Module): string | undefined {
  const allowed = withFoundations(input.features);
  const added = [...featuresOf(output)].filter((feature) => !allowed.has(feature));
  if (added.length > 0) return `it needs ${added.join(' and ')}, which the input does not`;
  if (startsWithDylink(input.module) && !startsWithDylink(output)) return 'the dylink section is no longer first';
  const knownTypes = new Map<string, number>();
  const change = interfaceChange(interfaceOf(input.module, knownTypes), interfaceOf(output, knownTypes));
  return change ?? limitPassed(output, input.allowance);
}

/** Dynamic loaders look for this section at the very start of the file, and nowhere else. */
function startsWithDylink({ customSections: [first] }: Module): boolean {
  return first?.after === SectionId.custom && /^dylink(\.0)?$/.test(first.name);
}

async function checkIndependently(input: Input, output: Uint8Array): Promise<string> {
  const unread = 'the independent parser cannot read the input: ';
  // On these it would print a warning and then lose its place.
  if (input.module.exports.some(({ kind }) => kind === 'tag')) return `${unread}it exports a tag`;
  // It leaves imported tables out when it counts, so it would miss an export that has only moved.
  const { tables, exports } = input.module;
  const imported = importCount(input.module, 'table');
  if (imported > 0 && tables.length > imported && exports.some(({ kind }) => kind === 'table')) {
    return `${unread}it has both imported tables and its own`;
  }
  let before: Interface;
  try {
    before = await independentInterfaceOf(input.bytes);
  } catch (error) {
    return unread + messageOf(error);
  }
  const after = await independentInterfaceOf(output).catch((error) =>
    reject(`the independent parser cannot read it: ${messageOf(error)}`),
  );
  const change = interfaceChange(before, after);
  return change ? reject(change) : 'passed';
}

/**
 * Throws the reason unless the output is valid, has the input's exports, and needs no new import or feature.
 * Returns `Report.interfaceCheck`.
 */
export async function checkOutput(input: Input, output: Uint8Array): Promise<string> {
  const module = orReject(() => decodeModule(output));
  orReject(() => validateModule(module));
  await checkWithEngine(input.bytes, output);
  const reason = incompatibility(input, module);
  return reason ? reject(reason) : checkIndependently(input, output);
}
