/** The tables of `wasmfold diff`. */
import { growth } from './diff.js';
import type { Change, DiffReport, FileDiff, FunctionChange } from './model.js';
import { plural, sum } from './text.js';
import {
  bytesCell,
  changeCell,
  type FileView,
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

function sectionRows(sections: Change[]): Row[] {
  const same = sections.filter((each) => growth(each) === 0);
  return [
    ...sections.filter((each) => growth(each) !== 0).map(row),
    ...summaryRows(`${plural(same.length, 'section')} of the same size`, same),
    ...summaryRows('total', sections),
  ];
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
    sections: { subject: 'section', headings: HEADINGS, rows: sectionRows(file.sections) },
    functions: { subject: 'function', headings: HEADINGS, rows: functionRows(file, top) },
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

/** `top` is the most functions to list for each file. */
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
