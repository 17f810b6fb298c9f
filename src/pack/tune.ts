export const T: Record<string, number> = { start: 2, pref: 8, ...JSON.parse(process.env.TUNE ?? '{}') };
