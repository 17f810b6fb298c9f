/** How much of each module the checks show equal, and what they cost. */
import { percentRoundedDown } from '#src/report/text.js';
import { type Run, wasmfold } from './commands.js';
import type { Entry } from './corpus.js';
import { geometricMean, Table } from './table.js';

function shown({ report }: Run, figure: 'loweringBytes' | 'wholeBytes'): string {
  return `${percentRoundedDown(report.verified[figure], report.functions.totalBytes).toFixed(1)}%`;
}

export function measureVerified(corpus: Entry[], fresh: Entry[]): Table {
  const table = new Table('Module', 'Lowering check', 'Whole check', 'Found different', '`--verify` ÷ default');
  const ratios = [...corpus, ...fresh].map((entry) => {
    const [plain, whole] = [wasmfold(entry.path), wasmfold(entry.path, '--verify')];
    const { different } = whole.report.verified;
    if (different > 0 || Buffer.compare(plain.bytes, whole.bytes) !== 0) process.exitCode = 1;
    const ratio = whole.cpuSeconds / plain.cpuSeconds;
    const label = fresh.includes(entry) ? `fresh ${entry.name}` : entry.name;
    table.row(label, shown(plain, 'loweringBytes'), shown(whole, 'wholeBytes'), different, ratio.toFixed(2));
    return ratio;
  });
  table.row('**Mean**', '', '', '', `**${geometricMean(ratios).toFixed(2)}**`);
  return table;
}
