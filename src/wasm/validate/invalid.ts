import { InputError } from '../../support/errors.js';

export function invalid(cause: string): never {
  throw new InputError(`invalid WebAssembly: ${cause}`);
}

/** The entry of an index space that an index names. */
export function entryAt<T>(space: readonly T[], index: number, what: string): T {
  return space[index] ?? invalid(`unknown ${what} ${index}`);
}

export function checkLimit(count: number, limit: number, what: string): void {
  if (count > limit) throw new InputError(`the module has more ${what} than the limit of ${limit}`);
}
