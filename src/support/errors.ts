/** The input cannot be optimized. The message gives the cause; the caller adds the file's name. */
export class InputError extends Error {
  override name = 'InputError';
}

/** The module may well be valid, but uses a proposal that wasmfold does not know. */
export class UnknownProposalError extends InputError {
  constructor(readonly proposal: string) {
    super(`uses a proposal that wasmfold does not know (${proposal})`);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
