import { InputError } from '../support/errors.js';
import { decodeModule } from '../wasm/decode-module.js';
import { featuresOf } from '../wasm/features.js';
import type { Module } from '../wasm/module.js';
import type { Feature } from '../wasm/types.js';
import { validateModule } from '../wasm/validate/validate-module.js';
import { isObjectFileSection } from './sniff.js';

/** Relocations point at byte offsets and indices, so any change to the code would corrupt the later link. */
function refuseObjectFile({ customSections }: Module): void {
  const section = customSections.find(({ name }) => isObjectFileSection(name));
  if (!section) return;
  throw new InputError(
    `this is an object file (it has a ${JSON.stringify(section.name)} section), and optimizing would break its ` +
      'relocations; link it first, without --relocatable or --emit-relocs',
  );
}

/** Decodes and validates a core module. Throws an `InputError`, which is an `UnknownProposalError` if it may be valid. */
export function readModule(bytes: Uint8Array): { module: Module; features: Set<Feature> } {
  const module = decodeModule(bytes);
  refuseObjectFile(module);
  validateModule(module);
  return { module, features: featuresOf(module) };
}
