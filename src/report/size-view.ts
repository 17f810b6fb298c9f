/** The tables of `wasmfold size`. */
import type { Sizes } from '../result.js';
import { functionLabel, placeLabel } from './measure.js';
import type { FileSize, SegmentSize, SizeReport } from './model.js';
import { NO_NAMESPACE } from './names.js';
import { SAVED_STAGE_LABELS } from './saved.js';
import { plural, sum } from './text.js';
import {
  bytesCell,
  type Cell,
  changeCell,
  type FileView,
  NAMESPACE_SUBJECT,
  NO_CELL,
  type Row,
  SIZES,
  shareCell,
  type Table,
  type View,
} from './view.js';

/** Some compilers write a segment for every few bytes of data. */
const MOST_SEGMENTS = 200;
const MOST_STRINGS = 30;

interface Part {
  name: string;
  bytes: number;
  /** The cell of a third column. */
  extra?: Cell;
}

interface Breakdown {
  subject: string;
  parts: Part[];
  /** The heading of a third column. */
  extra?: string;
  /** How many parts to list, and what to call one of the others. */
  cut?: [top: number, noun: string];
  /** What the parts do not cover, and the whole. */
  foot: Part[];
}

const bytesOf = ({ bytes }: { bytes: number }): number => bytes;
const largestFirst = <Item extends { bytes: number }>(items: Item[]): Item[] =>
  items.toSorted((a, b) => b.bytes - a.bytes);

function breakdown(
  { sizes }: FileSize,
  { subject, parts, extra, cut: [top, noun] = [Infinity, ''], foot }: Breakdown,
): Table {
  const row = (part: Part, isSummary: boolean): Row => ({
    name: part.name,
    cells: [bytesCell(part.bytes), shareCell(part.bytes, sizes.raw), ...(extra ? [part.extra ?? NO_CELL] : [])],
    isSummary,
  });
  const sorted = largestFirst(parts);
  const rest = sorted.slice(top);
  const more = rest.length > 0 ? [{ name: plural(rest.length, `more ${noun}`), bytes: sum(rest, bytesOf) }] : [];
  const rows = [
    ...sorted.slice(0, top).map((part) => row(part, false)),
    ...[...more, ...foot].map((part) => row(part, true)),
  ];
  return { subject, headings: ['raw bytes', 'of file', ...(extra ? [extra] : [])], rows: parts.length > 0 ? rows : [] };
}

function sectionFoot({ sections }: FileSize, section: string, parts: Part[], overhead: string): Part[] {
  const bytes = sections.find(({ name }) => name === section)?.bytes ?? 0;
  return [
    { name: overhead, bytes: bytes - sum(parts, bytesOf) },
    { name: `all ${section}`, bytes },
  ];
}

function functionTable(file: FileSize, top: number): Table {
  const parts = file.functions.map((each) => ({
    name: functionLabel(each),
    bytes: each.bytes,
    extra: each.retained === undefined ? undefined : bytesCell(each.retained),
  }));
  const extra = parts.some((part) => part.extra) ? 'retained' : undefined;
  const foot = sectionFoot(file, 'code', parts, 'section header');
  return breakdown(file, { subject: 'function', parts, extra, cut: [top, 'function'], foot });
}

function namespaceTable(file: FileSize, top: number): Table {
  const namespaces = file.namespaces.some(({ name }) => name !== NO_NAMESPACE) ? file.namespaces : [];
  const parts = namespaces.map(({ name, bytes, functions }) => ({ name, bytes, extra: bytesCell(functions) }));
  const foot = [{ name: 'all functions', bytes: sum(parts, bytesOf), extra: bytesCell(file.functions.length) }];
  return breakdown(file, { subject: NAMESPACE_SUBJECT, parts, extra: 'functions', cut: [top, 'namespace'], foot });
}

function segmentLabel(segment: SegmentSize): string {
  const { name, address } = segment;
  return `${placeLabel('data', segment)}${name ? ` ${name}` : ''}${address === undefined ? '' : ` at 0x${address.toString(16)}`}`;
}

function dataTables(file: FileSize, top: number): Table[] {
  const { data = [] } = file;
  const parts = data.map((segment) => ({ name: segmentLabel(segment), bytes: segment.bytes }));
  const foot = sectionFoot(file, 'data', parts, 'headers');
  const strings = data.flatMap((segment) =>
    segment.strings.map(({ offset, bytes, text }) => ({
      name: `${placeLabel('data', segment)}+${offset} "${text}"`,
      bytes,
    })),
  );
  return [
    breakdown(file, { subject: 'data segment', parts, cut: [Math.min(top, MOST_SEGMENTS), 'segment'], foot }),
    breakdown(file, {
      subject: 'longest strings',
      parts: largestFirst(strings).slice(0, Math.min(top, MOST_STRINGS)),
      foot: [],
    }),
  ];
}

function optimizationTables({ optimization }: FileSize): Table[] {
  if (!optimization) return [];
  const { before, after, stages } = optimization;
  const sizes = (name: string, of: Sizes): Row => ({
    name,
    cells: SIZES.map((size) => bytesCell(of[size])),
    isSummary: true,
  });
  const changes = stages.map(({ name, saved }) => ({
    name: SAVED_STAGE_LABELS[name],
    cells: [changeCell(0 - saved), NO_CELL, NO_CELL],
    isSummary: true,
  }));
  return [
    {
      subject: 'optimization',
      headings: [...SIZES],
      rows: [sizes('input', before), ...changes, sizes('output', after)],
    },
  ];
}

function fileView(file: FileSize, top: number): FileView {
  return {
    title: file.path,
    sections: breakdown(file, {
      subject: 'section',
      parts: file.sections,
      foot: [{ name: 'total', bytes: file.sizes.raw }],
    }),
    namespaces: namespaceTable(file, top),
    functions: functionTable(file, top),
    others: [...dataTables(file, top), ...optimizationTables(file)],
    warnings: file.warnings,
  };
}

/** `top` is the most rows to list of each file's functions, namespaces, segments and strings. */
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
