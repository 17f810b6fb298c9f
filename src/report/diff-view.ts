/** The tables of `wasmfold diff`. */
import { growth } from './diff.js';
import type { Change, DiffReport, FileDiff, FunctionChange } from './model.js';
import { NO_NAMESPACE } from './names.js';
import { plural, sum } from './text.js';
import {
  bytesCell,
  changeCell,
  type FileView,
  NAMESPACE_SUBJECT,
  percentChangeCell,
  type Row,
  SIZES,
  type Table,
  type View,
} from './view.js';

type Span = Omit<Change, 'name'>;

const HEADINGS = ['change', 'before', 'after'];

function row(change: Change): Row {
  return { name: change.name, cells: [changeCell(growth(change)), bytesCell(change.before), bytesCell(change.after)] };
}

function added(spans: Span[]): Span {
  return { before: sum(spans, ({ before }) => before), after: sum(spans, ({ after }) => after) };
}

/** No row if the spans hold no bytes. */
function summaryRows(name: string, spans: Span[]): Row[] {
  const { before, after } = added(spans);
  return before + after === 0 ? [] : [{ ...row({ name, before, after }), isSummary: true }];
}

/** For sections and for namespaces. */
function totalRows(changes: Change[], noun: string, total: string, top = Infinity): Row[] {
  const same = changes.filter((each) => growth(each) === 0);
  const changed = changes.filter((each) => growth(each) !== 0);
  return [
    ...changed.slice(0, top).map(row),
    ...summaryRows(plural(changed.length - top, `more ${noun}`), changed.slice(top)),
    ...summaryRows(`${plural(same.length, noun)} of the same size`, same),
    ...summaryRows(total, changes),
  ];
}

function namespaceRows({ namespaces }: FileDiff, top: number): Row[] {
  const tellsSomething = namespaces.some(({ name }) => name !== NO_NAMESPACE) && namespaces.some(growth);
  return tellsSomething ? totalRows(namespaces, 'namespace', 'all functions', top) : [];
}

function functionRow(change: FunctionChange): Row {
  const { name, was, status } = change;
  return { ...row(change), name: was ? `${was} → ${name}` : name, note: status === 'changed' ? undefined : status };
}

function functionRows({ functions, renumbered, sameSize, sections }: FileDiff, top: number): Row[] {
  if (functions.length + renumbered.count === 0) return [];
  const code = added(sections.filter(({ name }) => name === 'code'));
  const bodies = added([...functions, renumbered, sameSize]);
  const rest = functions.slice(top);
  return [
    ...functions.slice(0, top).map(functionRow),
    ...summaryRows(plural(rest.length, 'more function'), rest),
    ...summaryRows(`${plural(renumbered.count, 'function')} only renumbered or re-encoded`, [renumbered]),
    ...summaryRows(`${plural(sameSize.count, 'function')} of the same size`, [sameSize]),
    ...summaryRows('section header', [{ before: code.before - bodies.before, after: code.after - bodies.after }]),
    ...summaryRows('all code', [code]),
  ];
}

function titleOf({ beforePath, afterPath }: FileDiff): string {
  return [...new Set([beforePath, afterPath])].filter((path) => path !== undefined).join(' → ');
}

function fileView(file: FileDiff, top: number): FileView {
  return {
    title: titleOf(file),
    sections: { subject: 'section', headings: HEADINGS, rows: totalRows(file.sections, 'section', 'total') },
    namespaces: { subject: NAMESPACE_SUBJECT, headings: HEADINGS, rows: namespaceRows(file, top) },
    functions: { subject: 'function', headings: HEADINGS, rows: functionRows(file, top) },
    others: [],
    warnings: file.warnings,
  };
}

function hasChanged({ before, after, sections, functions }: FileDiff): boolean {
  return SIZES.some((size) => before[size] !== after[size]) || [...sections, ...functions].some(growth);
}

function totalsTable({ before, after }: DiffReport): Table {
  const rows = SIZES.map((size) => {
    const { cells } = row({ name: size, before: before[size], after: after[size] });
    return { name: size, cells: cells.toSpliced(1, 0, percentChangeCell(before[size], after[size])), isSummary: true };
  });
  return { subject: 'total', headings: HEADINGS.toSpliced(1, 0, '%'), rows };
}

function filesTable(changed: FileDiff[], sameCount: number): Table {
  const rows: Row[] = changed.map((file) => ({
    name: titleOf(file),
    note: file.beforePath === undefined ? 'added' : file.afterPath === undefined ? 'removed' : undefined,
    cells: SIZES.map((size) => changeCell(file.after[size] - file.before[size])),
  }));
  if (sameCount > 0) {
    rows.push({
      name: `${plural(sameCount, 'file')} of the same size`,
      cells: SIZES.map(() => changeCell(0)),
      isSummary: true,
    });
  }
  return { subject: 'file', headings: [...SIZES], rows };
}

/** `top` is the most functions and namespaces to list for each file. */
export function diffView(report: DiffReport, top: number): View {
  const changed = report.files.filter(hasChanged);
  const files = report.files.length > 1 ? [filesTable(changed, report.files.length - changed.length)] : [];
  return {
    kind: 'diff',
    title: changed.length > 0 ? 'WebAssembly size change' : 'No change in WebAssembly size',
    totals: [totalsTable(report), ...files],
    budget: report.budget,
    files: changed.map((file) => fileView(file, top)),
  };
}
