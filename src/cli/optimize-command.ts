/** `wasmfold in.wasm -o out.wasm` */
import { readFileSync } from 'node:fs';
import { parse } from 'node:path';
import { dumpListing, irListing, summary, timingTable } from '../report/summary.js';
import { json } from '../report/text.js';
import { EFFORTS, GOALS, type InternalOptions } from '../run/options.js';
import type { OptimizeResult, Report } from '../run/result.js';
import { InputError } from '../support/errors.js';
import { countFrom, parseCommand, type Values } from './arguments.js';
import { inputName, readInput, STANDARD_STREAM, writeOutput } from './files.js';
import { isBatch, type Job, planJobs } from './jobs.js';
import { checkMapFiles, MAP_FLAGS, readInputMap, writeMapFiles } from './map-files.js';
import { concerning, fail, say, withProgress } from './terminal.js';
import { takeWasmOptFlags, type WasmOptFlags } from './wasm-opt.js';

interface FileReport extends Report, Job {
  cached: boolean;
}

const COMMAND = {
  usage: `Make WebAssembly modules smaller over the wire.

Usage:
  wasmfold in.wasm -o out.wasm   optimize a module; - is standard input
  wasmfold PATH... --in-place    optimize several files, or folders of them
  wasmfold size PATH...          show where the bytes are, and check a budget
  wasmfold diff BEFORE AFTER     show what grew and what shrank
  wasmfold why FILE FUNCTION     show what keeps a function in the module
  wasmfold symbolicate MAP       put files and lines into a stack trace
  wasmfold rules                 list the folds`,
  flags: {
    output: { short: 'o', value: 'PATH', help: 'the file or folder to write; - is standard output' },
    'in-place': { help: 'replace each input' },
    goal: { value: GOALS, help: 'the size to make smallest (default: brotli)' },
    effort: { value: EFFORTS, help: 'how hard to try (default: normal)' },
    strip: { help: 'remove the name and producers sections' },
    'keep-debug-info': { help: 'leave a module with DWARF or a source map alone' },
    ...MAP_FLAGS,
    'compress-data': { help: 'store data in its smallest form, and restore it at the start' },
    outline: { help: 'move repeated code into functions; costs run time' },
    'fast-math': { help: 'allow float folds that can change results' },
    'traps-never-happen': { help: 'allow folds that drop or move a trap' },
    jobs: { short: 'j', value: 'COUNT', help: 'the most threads to use (default: one a core)' },
    'no-cache': { help: 'neither read nor write the cache' },
    json: { help: 'print the whole report as JSON' },
    quiet: { short: 'q', help: 'print only warnings and errors' },
    'print-ir': { value: 'FUNCTION', help: "show a function's SSA before and after" },
    'print-after': { value: 'PASSES', help: 'show the code each time one of these passes changes it' },
    'skip-pass': { value: 'PASSES', help: 'leave out these passes, separated by commas' },
    timings: { help: 'show the time that each stage and pass took' },
    version: { short: 'v', help: 'show the version' },
  },
  epilogue: `Accepted from wasm-opt's command line:
  -O, -O0 to -O4, -Os, -Oz  choose how much to inline (default: -Oz)
  --asyncify, other passes  run first, with any --pass-arg=KEY@VALUE
  -g, --enable-*            not needed: names are kept and features are found`,
};

type Flags = Values<typeof COMMAND.flags>;

/** Build tools that look for wasm-opt reach us through a link of that name. */
const standsInForWasmOpt = parse(process.argv[1]).name === 'wasm-opt';

function version(): string {
  const own = JSON.parse(readFileSync(new URL('../../../package.json', import.meta.url), 'utf8'));
  if (!standsInForWasmOpt) return own.version;
  return `wasm-opt version ${Number.parseInt(own.dependencies.binaryen, 10)} (wasmfold ${own.version})`;
}

function optionsFrom(flags: Flags, { settings, keepNames }: WasmOptFlags): InternalOptions {
  return {
    ...settings,
    goal: flags.goal,
    effort: flags.effort,
    // wasm-opt drops the names unless it is given -g, and a build that calls it counts on that.
    strip: flags.strip || (standsInForWasmOpt && !keepNames),
    keepDebugInfo: flags['keep-debug-info'],
    outputSourceMap: flags['output-source-map'] !== undefined,
    outputSourceMapUrl: flags['output-source-map-url'],
    debugLines: flags['debug-lines'],
    symbolMap: flags.symbolmap !== undefined,
    compressData: flags['compress-data'],
    outline: flags.outline,
    fastMath: flags['fast-math'],
    trapsNeverHappen: flags['traps-never-happen'],
    jobs: countFrom('--jobs', flags.jobs),
    printIr: flags['print-ir'],
    printAfter: flags['print-after']?.split(','),
    skipPasses: flags['skip-pass']?.split(','),
    timings: flags.timings,
    ownsProcess: true,
  };
}

async function optimizeBytes(
  bytes: Uint8Array,
  options: InternalOptions,
  cache: boolean,
): Promise<OptimizeResult & { cached: boolean }> {
  if (cache) return (await import('../run/cache.js')).optimizeCached(bytes, options);
  const { optimizeWith } = await import('../run/optimize.js');
  return { ...(await optimizeWith(bytes, options)), cached: false };
}

async function optimizeFile(job: Job, options: InternalOptions, flags: Flags): Promise<FileReport> {
  const name = inputName(job.input);
  if (job.output === STANDARD_STREAM && process.stdout.isTTY) {
    throw new InputError('standard output is a terminal; redirect it, or add -o FILE');
  }
  const input = await concerning(name, () => readInput(job.input));
  const { sourceMap: inputSourceMap, warnings } = await readInputMap(flags, input, job.input);
  const { bytes, report, cached, ...maps } = await concerning(name, () =>
    withProgress(name, (onProgress) =>
      optimizeBytes(input, { ...options, inputSourceMap, onProgress }, !flags['no-cache']),
    ),
  );
  // The maps first: once a module has been replaced in place, they cannot be made again.
  await writeMapFiles(flags, maps);
  await writeOutput(job.output, bytes);
  report.warnings.unshift(...warnings);
  for (const warning of report.warnings) say(`${name}: warning: ${warning}`);
  return { ...report, ...job, cached };
}

function titleOf({ input, output, cached }: FileReport): string {
  const destination = output === input || output === STANDARD_STREAM ? '' : ` → ${output}`;
  return `${inputName(input)}${destination}${cached ? ' (cached)' : ''}`;
}

export async function optimize(args: string[]): Promise<void> {
  const wasmOptFlags = takeWasmOptFlags(args);
  const parsed = parseCommand(COMMAND, wasmOptFlags.rest);
  if (!parsed) return;
  const { flags, paths } = parsed;
  if (flags.version) return void process.stdout.write(`${version()}\n`);
  const options = optionsFrom(flags, wasmOptFlags);
  const jobs = planJobs(paths, { output: flags.output, inPlace: flags['in-place'] });
  checkMapFiles(flags, jobs);
  const out = jobs[0].output === STANDARD_STREAM ? process.stderr : process.stdout;

  const reports: FileReport[] = [];
  for (const job of jobs) {
    const report = await optimizeFile(job, options, flags).catch(fail);
    if (!report) continue;
    reports.push(report);
    if (report.ir && !flags.json) out.write(irListing(report.ir));
    if (report.dumps && !flags.json) out.write(dumpListing(report.dumps));
    if (!flags.quiet && !flags.json) out.write(summary(titleOf(report), report));
    if (report.timings && !flags.json) out.write(timingTable(report.timings));
  }
  if (flags.json && reports.length > 0) out.write(json(isBatch(paths) ? reports : reports[0]));
}
