const all = JSON.parse(process.env.XX ?? '{}');
export const XX = (k: string, d = 0): number => Number(all[k] ?? d);
