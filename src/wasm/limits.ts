/** The largest input that is accepted. File size, locals and types follow the limits that engines agree on. */
export const LIMITS = {
  fileBytes: 1024 * 1024 * 1024,
  locals: 50_000,
  types: 1_000_000,
  nesting: 1_000_000,
} as const;
