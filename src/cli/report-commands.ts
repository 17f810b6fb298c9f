/** `wasmfold size` and `wasmfold diff` */
import { extname, join, resolve } from 'node:path';
import type { Command } from 'commander';
import { parseBudget } from '../budget.js';
import { InputError } from '../errors.js';
import { wasmFilesIn } from '../files.js';
import { GOALS, type Goal } from '../options.js';
import { diffReport } from '../report/diff.js';
import { diffView } from '../report/diff-view.js';
import { markdown } from '../report/markdown.js';
import { measureFile, sizeReport } from '../report/measure.js';
import type { BudgetCheck, DiffReport, FileSize, SizeReport } from '../report/model.js';
import { plain } from '../report/plain.js';
import { isSavedReport, openSavedReport } from '../report/saved.js';
import { sizeView } from '../report/size-view.js';
import { json } from '../report/text.js';
import { budgetVerdict } from '../report/view.js';
import type { Sizes } from '../result.js';
import { command, Option, positiveInteger } from './command.js';
import { inputName, isFolder, readInput, requireWasmFilesIn, STANDARD_STREAM, writeOutput } from './files.js';
import { concerning, ExitStatus, say } from './terminal.js';

const FORMATS = ['text', 'json', 'markdown', 'html'] as const;
type Format = (typeof FORMATS)[number];

const FORMAT_OF_EXTENSION: Readonly<Record<string, Format>> = {
  '.json': 'json',
  '.md': 'markdown',
  '.html': 'html',
  '.htm': 'html',
};

interface Flags {
  output?: string;
  format?: Format;
  budget?: number;
  goal: Goal;
  top: number;
}

function reportCommand(name: string, description: string): Command {
  return command(`wasmfold ${name}`, description)
    .option('-o, --output <file>', 'write the report to a file; .json, .md or .html chooses the format')
    .addOption(new Option('--format <format>', 'the form of the report').choices(FORMATS))
    .addOption(new Option('--json', 'short for --format json').implies({ format: 'json' }))
    .option('--top <count>', 'how many functions to list for each file, in text and Markdown', positiveInteger, 15)
    .option('--budget <size>', 'exit with status 1 if the total is over a size such as 200kB', parseBudget)
    .addOption(new Option('--goal <size>', 'the size that the budget limits').choices(GOALS).default('brotli'));
}

function parse(parser: Command, args: string[]): { paths: string[]; flags: Flags } {
  const { args: paths } = parser.parse(args, { from: 'user' });
  const flags = parser.opts<Flags>();
  const { output = STANDARD_STREAM } = flags;
  if (
    output !== STANDARD_STREAM &&
    (/\.wasm$/i.test(output) || paths.some((path) => resolve(path) === resolve(output)))
  ) {
    throw new InputError(`${output}: the report would replace a module or an input`);
  }
  return { paths, flags };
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

function checkBudget(total: Sizes, { budget, goal }: Flags): BudgetCheck | undefined {
  return budget === undefined ? undefined : { goal, limit: budget, bytes: total[goal], exceeded: total[goal] > budget };
}

async function render(report: SizeReport | DiffReport, format: Format, { top, output }: Flags): Promise<string> {
  if (format === 'json') return json(report);
  const listed = format === 'html' ? Infinity : top;
  const view = report.kind === 'size' ? sizeView(report, listed) : diffView(report, listed);
  if (format === 'html') return (await import('../report/html.js')).html(view);
  if (format === 'markdown') return markdown(view);
  const { isTTY, columns } = process.stdout;
  const onScreen = isTTY && output === undefined;
  return plain(view, { columns: onScreen ? columns : Infinity, colours: onScreen && process.stdout.hasColors() });
}

async function print(report: SizeReport | DiffReport, flags: Flags): Promise<void> {
  const { output = STANDARD_STREAM, format = FORMAT_OF_EXTENSION[extname(output).toLowerCase()] ?? 'text' } = flags;
  const budget = checkBudget(report.kind === 'size' ? report.total : report.after, flags);
  if (budget?.exceeded) process.exitCode = ExitStatus.overBudget;
  await writeOutput(output, await render({ ...report, budget }, format, flags));
  // The log of a failed check has to say why, wherever the report went.
  if (budget?.exceeded && (format !== 'text' || output !== STANDARD_STREAM)) say(budgetVerdict(budget));
}

export async function size(args: string[]): Promise<void> {
  const parser = reportCommand('size', "Show where a module's bytes are.");
  const { paths, flags } = parse(
    parser.argument('<input...>', 'modules, components, folders or saved JSON reports'),
    args,
  );
  const builds = await Promise.all(
    [...new Set(paths)].map(async (path) => {
      const files = await readBuild(path, requireWasmFilesIn);
      // Two folders may hold files of one name.
      return paths.length > 1 && isFolder(path)
        ? files.map((file) => ({ ...file, path: join(path, file.path) }))
        : files;
    }),
  );
  await print(sizeReport(builds.flat()), flags);
}

export async function diff(args: string[]): Promise<void> {
  const parser = reportCommand('diff', 'Show what grew and what shrank between two builds.')
    .argument('<before>', 'a module, a component, a folder, or the JSON report of `wasmfold size`')
    .argument('<after>', 'the same; a budget limits this side');
  const { paths, flags } = parse(parser, args);
  // The first build may be from before the project had any WebAssembly.
  const [before, after] = await Promise.all([
    readBuild(paths[0], wasmFilesIn),
    readBuild(paths[1], requireWasmFilesIn),
  ]);
  await print(diffReport(before, after), flags);
}
