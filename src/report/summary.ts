/** The few lines that an optimization prints. */
import { GOALS } from '../run/options.js';
import type { FunctionCounts, Report, StageName, Verified } from '../run/result.js';
import { grouped, percentChange, plural, printable, signed, sum } from './text.js';

export const STAGE_LABELS: Readonly<Record<StageName, string>> = {
  requested: 'requested passes',
  strip: 'stripped sections',
  binaryen: 'Binaryen',
  module: 'wasmfold module',
  functions: 'wasmfold functions',
  outline: 'wasmfold outline',
  pack: 'wasmfold pack',
  'compress-data': 'wasmfold data',
  debug: 'debug sections',
};

function sizeLines({ before, after, goal }: Report): string[][] {
  const width = grouped(Math.max(...Object.values(before), ...Object.values(after))).length;
  return GOALS.toReversed().map((size) => {
    const [from, to] = [before, after].map((sizes) => grouped(sizes[size]).padStart(width));
    const change = percentChange(before[size], after[size]).padStart(6);
    return [size, `${from} → ${to} bytes  ${change}${size === goal ? '  (goal)' : ''}`];
  });
}

function stageLines({ stages, removedSections, goal }: Report): string[][] {
  const width = Math.max(...stages.map(({ saved }) => signed(-saved).length));
  const removed = [...new Set(removedSections.map(({ name }) => name))].join(', ');
  return stages
    .filter(({ name, saved }) => saved !== 0 || STAGE_LABELS[name].startsWith('wasmfold'))
    .map(({ name, saved, savedForGoal }) => {
      const forGoal = savedForGoal && goal !== 'raw' ? `  (${signed(-savedForGoal)} after ${goal})` : '';
      const detail = name === 'strip' && removed ? `  (${removed})` : forGoal;
      return [STAGE_LABELS[name], `${signed(-saved).padStart(width)} raw bytes${detail}`];
    });
}

function liftedLine({ total, lifted, unlifted }: FunctionCounts, rules: Report['rules']): string[] {
  const folds = plural(sum(Object.values(rules), Number), 'fold');
  const reasons = Object.entries(unlifted).map(([reason, count]) => `${reason} (${grouped(count)})`);
  const left = reasons.length > 0 ? `; not lifted: ${reasons.join(', ')}` : '';
  return ['lifted', `${grouped(lifted)} of ${plural(total, 'function')}, ${folds}${left}`];
}

function verifiedLine(
  { checks, loweringBytes, wholeBytes, different, undecided }: Verified,
  totalBytes: number,
): string[] {
  if (checks === 'none') return ['verified', 'no function, since none was lifted; --verify checks them all the same'];
  // Rounded down, so that only all of the code reads as 100%.
  const share = (bytes: number): string => `${totalBytes === 0 ? 100 : Math.floor((1000 * bytes) / totalBytes) / 10}%`;
  const lowering = `${share(loweringBytes)} ${checks === 'whole' ? '' : 'of the code '}from its optimized form on`;
  const open = sum(Object.values(undecided), Number);
  const parts = [
    checks === 'whole' ? `${share(wholeBytes)} of the code from the input on, ${lowering}` : lowering,
    ...(open > 0 ? [`${plural(open, 'function')} not decided`] : []),
    ...(different > 0 ? [`${grouped(different)} found different`] : []),
  ];
  return ['verified', parts.join('; ')];
}

const FLAGS = { compressData: '--compress-data', outline: '--outline', strip: '--strip' };

function hintLines({ hints = [] }: Report): string[][] {
  const parts = hints.map(({ option, share }) => `${FLAGS[option]} would save about ${Math.round(100 * share)}%`);
  return parts.length > 0 ? [['hint', parts.join(', ')]] : [];
}

export function summary(title: string, report: Report): string {
  const rows = [
    ...sizeLines(report),
    ...stageLines(report),
    liftedLine(report.functions, report.rules),
    // A report that the first release saved has no such field.
    ...(report.verified ? [verifiedLine(report.verified, report.functions.totalBytes)] : []),
    ...report.fallbacks.map(({ stage, reason, count }) => ['fell back', `${stage}: ${reason} (${grouped(count)})`]),
    ...hintLines(report),
  ];
  const width = Math.max(...rows.map(([label]) => label.length));
  const lines = [title, ...rows.map(([label, text]) => `  ${label.padEnd(width)}  ${text}`)];
  return lines.map((line) => `${printable(line).trimEnd()}\n`).join('');
}

export function irListing({ before, after }: NonNullable<Report['ir']>): string {
  const lines = `;; before\n${before.trimEnd()}\n\n;; after\n${after.trimEnd()}\n`.split('\n');
  return lines.map(printable).join('\n');
}

export function dumpListing(dumps: NonNullable<Report['dumps']>): string {
  const lines = dumps.flatMap(({ pass, text }) => `;; after ${pass}\n${text.trimEnd()}\n`.split('\n'));
  return lines.map((line) => `${printable(line)}\n`).join('');
}

/** The slowest first. */
export function timingTable(timings: NonNullable<Report['timings']>): string {
  const rows = Object.entries(timings).sort(([, a], [, b]) => b - a);
  return rows.map(([name, time]) => `  ${grouped(Math.round(time)).padStart(9)} ms  ${name}\n`).join('');
}
