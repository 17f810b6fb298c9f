/** The README's chart: for each module, how much of the shipped brotli size each tool takes off. */
import type { SizeResult } from './sizes.js';

const [WIDTH, LEFT, RIGHT, TOP, ROW, BAR] = [720, 120, 60, 62, 32, 11];
const SERIES = [
  { label: 'best of wasm-opt', colour: '#9aa4b2' },
  { label: 'wasmfold', colour: '#2563eb' },
];

export function drawChart(results: SizeResult[]): string {
  const rows = results
    .flatMap(({ entry: { name, input, best }, ours }) =>
      best ? [{ name, saved: [best, ours].map(({ brotli }) => 100 * (1 - brotli / input.brotli)) }] : [],
    )
    .sort((a, b) => b.saved[1] - a.saved[1]);
  const scale = (WIDTH - LEFT - RIGHT) / Math.max(...rows.flatMap(({ saved }) => saved));
  const height = TOP + ROW * rows.length + 8;
  const bar = (x: number, y: number, width: number, series: number, text: string): string =>
    `<rect x="${x}" y="${y}" width="${width.toFixed(1)}" height="${BAR}" fill="${SERIES[series].colour}"/>` +
    `<text x="${(x + width + 5).toFixed(1)}" y="${y + BAR - 1}" font-size="11">${text}</text>`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" font-family="sans-serif" fill="#1f2937">`,
    `<rect width="${WIDTH}" height="${height}" fill="#fff"/>`,
    `<text x="${LEFT}" y="22" font-size="15" font-weight="bold">Brotli size saved, against the module as shipped</text>`,
    ...SERIES.map(({ label }, series) => bar(LEFT + 140 * series, 34, BAR, series, label)),
    ...rows.flatMap(({ name, saved }, at) => [
      `<text x="${LEFT - 8}" y="${TOP + ROW * at + BAR + 4}" font-size="12" text-anchor="end">${name}</text>`,
      ...saved.map((share, series) =>
        bar(LEFT, TOP + ROW * at + series * (BAR + 1), Math.max(1, share * scale), series, `${share.toFixed(1)}%`),
      ),
    ]),
    '</svg>\n',
  ].join('\n');
}
