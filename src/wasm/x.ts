const all = Object.fromEntries((process.env.X ?? '').split(',').map((each) => each.split('=')));
export const X = (k: string, d = 0): number =>
  Number(((globalThis as unknown as { XS?: typeof all }).XS ?? all)[k] ?? d);
