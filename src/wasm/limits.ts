import { InputError } from '../support/errors.js';

/** The largest input that is accepted. All but `nesting` and `componentNesting` are at least what engines agree on. */
export const LIMITS = {
  fileBytes: 1024 * 1024 * 1024,
  /** Ten times what engines take, since some compilers leave it to an optimizer to share their locals. */
  locals: 500_000,
  types: 1_000_000,
  /** Parameters, results or fields of one type, and elements of one `array.new_fixed`. */
  operands: 10_000,
  supertypes: 63,
  nesting: 1_000_000,
  componentNesting: 100,
} as const;

export function checkFileSize(bytes: number): void {
  if (bytes > LIMITS.fileBytes) throw new InputError(`the file is larger than the limit of ${LIMITS.fileBytes} bytes`);
}
