const all = Object.fromEntries((process.env.X ?? '').split(',').map((each) => each.split('=')));
export const X = (k: string, d = 0): number => Number(all[k] ?? d);
