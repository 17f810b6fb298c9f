export const X = (k: string, d = 0): number => Number((globalThis as any).X?.[k] ?? d);
