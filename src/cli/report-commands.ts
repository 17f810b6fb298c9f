/** `wasmfold size` and `wasmfold diff` */
import { extname, join, resolve } from 'node:path';
import { GOALS, type Goal } from '../options.js';
import { isWasmFile, wasmFilesIn } from '../program/find-modules.js';
import { diffReport } from '../report/diff.js';
import { diffView } from '../report/diff-view.js';
import { markdown } from '../report/markdown.js';
import { measureFile, sizeReport } from '../report/measure.js';
import type { BudgetCheck, DiffReport, FileSize, SizeReport } from '../report/model.js';
import { plain } from '../report/plain.js';
import { isSavedReport, openSavedReport } from '../report/saved.js';
import { parseBudget } from '../report/size-budget.js';
import { sizeView } from '../report/size-view.js';
import { json } from '../report/text.js';
import { budgetVerdict } from '../report/view.js';
import type { Sizes } from '../result.js';
import { InputError } from '../support/errors.js';
import { countFrom, parseCommand } from './arguments.js';
import {
  inputName,
  isFolder,
  readInput,
  requireWasmFilesIn,
  STANDARD_STREAM,
  terminalOf,
  writeOutput,
} from './files.js';
import { concerning, ExitStatus, say } from './terminal.js';

const FORMATS = ['text', 'json', 'markdown', 'html'] as const;
type Format = (typeof FORMATS)[number];

const FORMAT_OF_EXTENSION: Readonly<Record<string, Format>> = {
  '.json': 'json',
  '.md': 'markdown',
  '.html': 'html',
  '.htm': 'html',
};

const FLAGS = {
  output: { short: 'o', value: 'FILE', help: 'write to a file; .json, .md or .html sets the form' },
  format: { value: FORMATS, help: 'the form of the report (default: text)' },
  json: { help: 'short for --format json' },
  top: { value: 'COUNT', help: 'rows of each list in text and Markdown (default: 15)' },
  budget: { value: 'SIZE', help: 'exit with 1 if the total is over, say, 200kB' },
  goal: { value: GOALS, help: 'the size that the budget limits (default: brotli)' },
};

const SIZE_USAGE = `Show where the bytes of modules are.

Usage: wasmfold size PATH...

A path is a module, a component, a folder or a saved JSON report.`;

const DIFF_USAGE = `Show what grew and what shrank between two builds.

Usage: wasmfold diff BEFORE AFTER

Each is a module, a component, a folder or the JSON report of wasmfold size.
A budget limits AFTER.`;

interface Request {
  paths: string[];
  output: string;
  format: Format;
  top: number;
  budget: number | undefined;
  goal: Goal;
}

/** `--budget 200 kB` without quotes arrives as two arguments. */
function withBudgetJoined(args: string[]): string[] {
  const at = args.indexOf('--budget') + 1;
  return at > 0 && /^([kmg]i?)?b$/i.test(args[at + 1] ?? '') ? args.toSpliced(at, 2, args[at] + args[at + 1]) : args;
}

function parseRequest(usage: string, args: string[]): Request | undefined {
  const parsed = parseCommand({ usage, flags: FLAGS }, withBudgetJoined(args));
  if (!parsed) return undefined;
  const { flags, paths } = parsed;
  const { output = STANDARD_STREAM, goal = 'brotli' } = flags;
  const isInput = output !== STANDARD_STREAM && paths.some((path) => resolve(path) === resolve(output));
  if (isInput || /\.wasm$/i.test(output) || isWasmFile(output))
    throw new InputError(`${output}: a report may not replace a module or an input`);
  if (flags.json && flags.format) throw new InputError('give either --json or --format, not both');
  return {
    paths,
    output,
    format: flags.json ? 'json' : (flags.format ?? FORMAT_OF_EXTENSION[extname(output).toLowerCase()] ?? 'text'),
    top: countFrom('--top', flags.top) ?? 15,
    budget: flags.budget === undefined ? undefined : parseBudget(flags.budget),
    goal,
  };
}

/** A module or component is measured, and a saved report gives the files that it holds. */
function readFile(path: string, shownAs: string): Promise<FileSize[]> {
  return concerning(inputName(path), async () => {
    const bytes = await readInput(path);
    return isSavedReport(path, bytes) ? openSavedReport(bytes) : [await measureFile(shownAs, bytes)];
  });
}

/** The files of a folder are named relative to it, so that two builds in different places can be compared. */
async function readBuild(path: string, listFolder: (folder: string) => string[]): Promise<FileSize[]> {
  if (!isFolder(path)) return readFile(path, inputName(path));
  return (await Promise.all(listFolder(path).map((name) => readFile(join(path, name), name)))).flat();
}

function checkBudget(total: Sizes, { budget, goal }: Request): BudgetCheck | undefined {
  return budget === undefined ? undefined : { goal, limit: budget, bytes: total[goal], exceeded: total[goal] > budget };
}

async function render(report: SizeReport | DiffReport, { format, top, output }: Request): Promise<string> {
  if (format === 'json') return json(report);
  const listed = format === 'html' ? Infinity : top;
  const view = report.kind === 'size' ? sizeView(report, listed) : diffView(report, listed);
  if (format === 'html') return (await import('../report/html.js')).html(view);
  if (format === 'markdown') return markdown(view);
  return plain(view, terminalOf(output));
}

async function print(report: SizeReport | DiffReport, request: Request): Promise<void> {
  const { output, format } = request;
  const budget = checkBudget(report.kind === 'size' ? report.total : report.after, request);
  if (budget?.exceeded) process.exitCode = ExitStatus.overBudget;
  // The log of a failed check has to say why, wherever the report goes.
  if (budget?.exceeded && (format !== 'text' || output !== STANDARD_STREAM)) say(budgetVerdict(budget));
  await writeOutput(output, await render({ ...report, budget }, request));
}

export async function size(args: string[]): Promise<void> {
  const request = parseRequest(SIZE_USAGE, args);
  if (!request) return;
  const paths = [...new Set(request.paths)];
  if (paths.length === 0) throw new InputError('size needs a file or a folder');
  const builds = await Promise.all(
    paths.map(async (path) => {
      const files = await readBuild(path, requireWasmFilesIn);
      // Two folders may hold files of one name.
      return paths.length > 1 && isFolder(path)
        ? files.map((file) => ({ ...file, path: join(path, file.path) }))
        : files;
    }),
  );
  await print(sizeReport(builds.flat()), request);
}

export async function diff(args: string[]): Promise<void> {
  const request = parseRequest(DIFF_USAGE, args);
  if (!request) return;
  const { paths } = request;
  if (paths.length !== 2) throw new InputError(`diff needs two paths, BEFORE and AFTER, and got ${paths.length}`);
  // The first build may be from before the project had any WebAssembly.
  const [before, after] = await Promise.all([
    readBuild(paths[0], wasmFilesIn),
    readBuild(paths[1], requireWasmFilesIn),
  ]);
  await print(diffReport(before, after), request);
}
