/** The tables of `wasmfold size`. */
import type { Sizes } from '../run/result.js';
import { functionLabel } from './measure.js';
import type { FileSize, SizeReport } from './model.js';
import { plural, sum } from './text.js';
import { bytesCell, type FileView, type Row, SIZES, shareCell, type View } from './view.js';

function fileView({ path, sizes, sections, functions, warnings }: FileSize, top: number): FileView {
  const row = (name: string, bytes: number, isSummary = false): Row => ({
    name,
    cells: [bytesCell(bytes), shareCell(bytes, sizes.raw)],
    isSummary,
  });
  const bytesOf = ({ bytes }: { bytes: number }): number => bytes;
  const largestFirst = functions.toSorted((a, b) => b.bytes - a.bytes);
  const rest = largestFirst.slice(top);
  const code = sections.find(({ name }) => name === 'code')?.bytes ?? 0;
  const functionRows = [
    ...largestFirst.slice(0, top).map((each) => row(functionLabel(each), each.bytes)),
    ...(rest.length > 0 ? [row(plural(rest.length, 'more function'), sum(rest, bytesOf), true)] : []),
    row('section header', code - sum(functions, bytesOf), true),
    row('all code', code, true),
  ];
  const sectionRows = sections.toSorted((a, b) => b.bytes - a.bytes).map(({ name, bytes }) => row(name, bytes));
  const headings = ['raw bytes', 'of file'];
  return {
    title: path,
    sections: { subject: 'section', headings, rows: [...sectionRows, row('total', sizes.raw, true)] },
    functions: { subject: 'function', headings, rows: functions.length > 0 ? functionRows : [] },
    warnings,
  };
}

/** `top` is the most functions to list for each file. */
export function sizeView({ files, total, budget }: SizeReport, top: number): View {
  const cells = (sizes: Sizes): Row['cells'] => SIZES.map((size) => bytesCell(sizes[size]));
  const rows: Row[] = files.map(({ path, sizes }) => ({ name: path, cells: cells(sizes) }));
  if (files.length > 1) rows.push({ name: 'total', cells: cells(total), isSummary: true });
  return {
    kind: 'size',
    title: 'WebAssembly size',
    totals: [{ subject: 'file', headings: [...SIZES], rows }],
    budget,
    files: files.map((file) => fileView(file, top)),
  };
}
