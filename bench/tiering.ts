/**
 * Run time as users have it: in a fresh process with no V8 flags, where a function starts on the baseline compiler and
 * moves to the optimizing one only if the engine gets the chance. Instruction counts on one compiler cannot see that.
 */
import { assemble, wasmfold } from './commands.js';
import { nodeFor, runWorkload, type Workload } from './corpus.js';
import { change, geometricMean, median, quartiles, Table } from './table.js';

/** With this many, the quartiles are also a 97% confidence interval for the median. */
export const DEFAULT_PAIRS = 21;

interface Pair {
  input: number;
  output: number;
}

function timePairs(workload: Workload, count: number): Pair[] {
  const input = workload.path.endsWith('.wat') ? assemble(workload.path) : workload.path;
  const output = wasmfold(input).path;
  // This run is not timed, since it is the one that reads the glue from the disk.
  const expected = runWorkload(workload, input)?.digest;
  const time = (path: string): number => {
    const result = runWorkload(workload, path);
    if (!result || result.digest !== expected) throw new Error(`${workload.name} computes something else on ${path}`);
    return result.ms;
  };
  // The two take turns to go first, so that a machine that is slowing down favours neither.
  return Array.from({ length: count }, (_, at) =>
    at % 2 === 0 ? { input: time(input), output: time(output) } : { output: time(output), input: time(input) },
  );
}

/** Gives the median ratio. */
function addRow(table: Table, workload: Workload, count: number): number {
  const pairs = timePairs(workload, count);
  const ratios = pairs.map(({ input, output }) => output / input);
  const times = (['input', 'output'] as const).map((side) => Math.round(median(pairs.map((pair) => pair[side]))));
  const [low, high] = quartiles(ratios);
  table.row(workload.name, ...times, change(median(ratios)), `${change(low)} to ${change(high)}`);
  return median(ratios);
}

/** The patterns are made to be slow if they are mishandled, so they stay out of the mean. */
export function measureTiering(packages: Workload[], patterns: Workload[], pairs: number): Table {
  const table = new Table('Module', 'Input, ms', 'Output, ms', 'Change', 'Middle half of the pairs');
  const ratios: number[] = [];
  for (const workload of packages) {
    if (nodeFor(workload)) ratios.push(addRow(table, workload, pairs));
    else table.row(workload.name, '', '', '', `needs Node ${workload.minNode}`);
  }
  if (ratios.length > 0) table.row('**Mean**', '', '', `**${change(geometricMean(ratios))}**`, '');
  for (const pattern of patterns) addRow(table, pattern, pairs);
  return table;
}
