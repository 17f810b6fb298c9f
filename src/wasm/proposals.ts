/** The encodings of proposals that wasmfold does not implement, so that a module that uses one is not called malformed. */

export const Proposal = {
  acquireRelease: 'acquire/release atomics',
  compactImports: 'compact imports',
  customDescriptors: 'custom descriptors',
  customPageSizes: 'custom page sizes',
  halfPrecision: 'half-precision floats',
  memoryControl: 'memory control',
  multibyteArrays: 'multibyte array access',
  sharedEverything: 'shared-everything threads',
  stackSwitching: 'stack switching',
  stringref: 'stringref',
} as const;

type ByByte = Readonly<Record<number, string | undefined>>;

export const PROPOSED_SECTIONS: ByByte = { 14: Proposal.stringref };

export const PROPOSED_TYPE_FORMS: ByByte = {
  76: Proposal.customDescriptors,
  77: Proposal.customDescriptors,
  93: Proposal.stackSwitching,
  101: Proposal.sharedEverything,
};

/** Heap types, and the prefixes for shared and exact ones. */
export const PROPOSED_TYPES: ByByte = {
  91: Proposal.sharedEverything,
  92: Proposal.sharedEverything,
  96: Proposal.stringref,
  97: Proposal.stringref,
  98: Proposal.customDescriptors,
  101: Proposal.sharedEverything,
  102: Proposal.stringref,
  103: Proposal.stringref,
  104: Proposal.stackSwitching,
  117: Proposal.stackSwitching,
};

export const PROPOSED_EXTERNAL_KINDS: ByByte = { 32: Proposal.customDescriptors };

const PROPOSED_OPCODES: readonly (readonly [prefix: number, first: number, last: number, proposal: string])[] = [
  [0, 0xe0, 0xe6, Proposal.stackSwitching],
  [0xfb, 0x1f, 0x1f, Proposal.sharedEverything],
  [0xfb, 0x20, 0x26, Proposal.customDescriptors],
  [0xfb, 0x80, 0xbf, Proposal.stringref],
  [0xfc, 0x12, 0x12, Proposal.memoryControl],
  [0xfc, 0x30, 0x31, Proposal.halfPrecision],
  [0xfd, 0x120, 0x14f, Proposal.halfPrecision],
  [0xfe, 0x04, 0x0f, Proposal.sharedEverything],
  [0xfe, 0x4f, 0x72, Proposal.sharedEverything],
];

export function proposalOfOpcode(prefix: number, code: number): string | undefined {
  return PROPOSED_OPCODES.find(([each, first, last]) => each === prefix && code >= first && code <= last)?.[3];
}
