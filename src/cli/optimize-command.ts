/** `wasmfold in.wasm -o out.wasm` */
import { readFileSync } from 'node:fs';
import { parse } from 'node:path';
import type { Command } from 'commander';
import { InputError } from '../errors.js';
import { EFFORTS, GOALS, type InternalOptions } from '../options.js';
import { irListing, summary } from '../report/summary.js';
import { json } from '../report/text.js';
import type { OptimizeResult, Report } from '../result.js';
import { command, Option, positiveInteger } from './command.js';
import { inputName, readInput, STANDARD_STREAM, writeOutput } from './files.js';
import { isBatch, type Job, planJobs } from './jobs.js';
import { concerning, fail, say, withProgress } from './terminal.js';
import { takeWasmOptFlags } from './wasm-opt.js';

interface Flags extends InternalOptions {
  output?: string;
  inPlace?: boolean;
  json?: boolean;
  quiet?: boolean;
  cache: boolean;
}

interface FileReport extends Report, Job {
  cached: boolean;
}

const MORE_HELP = `
Other commands:
  wasmfold size FILE...       show where a module's bytes are, and check a budget
  wasmfold diff BEFORE AFTER  show what grew and what shrank
  wasmfold rules              list the folds

Accepted from wasm-opt's command line:
  -O, -O0 to -O4, -Os, -Oz    choose Binaryen's module passes (default: -Oz)
  --asyncify and other passes run before all else, with --pass-arg=KEY@VALUE
  -g, --enable-*              not needed: names are kept, features are detected`;

/** Build tools that look for wasm-opt reach us through a link of that name. */
const standsInForWasmOpt = parse(process.argv[1]).name === 'wasm-opt';

function version(): string {
  const own = JSON.parse(readFileSync(new URL('../../../package.json', import.meta.url), 'utf8'));
  if (!standsInForWasmOpt) return own.version;
  return `wasm-opt version ${Number.parseInt(own.dependencies.binaryen, 10)} (wasmfold ${own.version})`;
}

function parser(): Command {
  return command('wasmfold', 'Make WebAssembly modules smaller over the wire.')
    .usage('in.wasm -o out.wasm [options]')
    .argument('<input...>', 'modules, components or folders; - is standard input')
    .option('-o, --output <path>', 'the file or folder to write; - is standard output')
    .option('--in-place', 'replace each input')
    .addOption(new Option('--goal <size>', 'the size to make smallest').choices(GOALS).default('brotli'))
    .addOption(new Option('--effort <level>', 'how hard to try').choices(EFFORTS).default('normal'))
    .option('--strip', 'remove the name and producers sections')
    .option(
      '--keep-debug-info',
      'keep DWARF and source maps valid, by leaving the code of a module that has them alone',
    )
    .option('--fast-math', 'allow float folds that change rounding, signed zeros, infinities or NaNs')
    .option('--traps-never-happen', 'allow folds that drop or move a trap')
    .option('-j, --jobs <count>', 'the most threads to use (default: one a core)', positiveInteger)
    .option('--no-cache', 'neither read nor write the cache')
    .option('--json', 'print the whole report as JSON')
    .option('-q, --quiet', 'print only warnings and errors')
    .option('--print-ir <function>', "show a function's SSA before and after, by name, export or index")
    .version(version(), '-v, --version', 'show the version')
    .addHelpText('after', MORE_HELP);
}

async function optimizeBytes(
  bytes: Uint8Array,
  options: InternalOptions,
  cache: boolean,
): Promise<OptimizeResult & { cached: boolean }> {
  if (cache) return (await import('../cache.js')).optimizeCached(bytes, options);
  const { optimizeWith } = await import('../optimize.js');
  return { ...(await optimizeWith(bytes, options)), cached: false };
}

async function optimizeFile(job: Job, options: InternalOptions, cache: boolean): Promise<FileReport> {
  const name = inputName(job.input);
  if (job.output === STANDARD_STREAM && process.stdout.isTTY) {
    throw new InputError('standard output is a terminal; redirect it, or add -o FILE');
  }
  const { bytes, report, cached } = await concerning(name, async () => {
    const input = await readInput(job.input);
    return withProgress(name, (onProgress) => optimizeBytes(input, { ...options, onProgress }, cache));
  });
  await writeOutput(job.output, bytes);
  for (const warning of report.warnings) say(`${name}: warning: ${warning}`);
  return { ...report, ...job, cached };
}

function titleOf({ input, output, cached }: FileReport): string {
  const destination = output === input || output === STANDARD_STREAM ? '' : ` → ${output}`;
  return `${inputName(input)}${destination}${cached ? ' (cached)' : ''}`;
}

export async function optimize(args: string[]): Promise<void> {
  const { settings, keepNames, rest } = takeWasmOptFlags(args);
  const program = parser();
  if (args.length === 0) program.help({ error: true });
  const paths = program.parse(rest, { from: 'user' }).args;
  const { output, inPlace, json: asJson, quiet, cache, ...own } = program.opts<Flags>();
  // wasm-opt drops the names unless it is given -g, and a build that calls it counts on that.
  const options = { ...own, ...settings, strip: own.strip || (standsInForWasmOpt && !keepNames) };
  const jobs = planJobs(paths, { output, inPlace });
  const out = jobs[0].output === STANDARD_STREAM ? process.stderr : process.stdout;

  const reports: FileReport[] = [];
  for (const job of jobs) {
    const report = await optimizeFile(job, options, cache).catch(fail);
    if (!report) continue;
    reports.push(report);
    if (report.ir && !asJson) out.write(irListing(report.ir));
    if (!quiet && !asJson) out.write(summary(titleOf(report), report));
  }
  if (asJson && reports.length > 0) out.write(json(isBatch(paths) ? reports : reports[0]));
}
