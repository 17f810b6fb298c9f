/** A report laid out as tables, from which the terminal, Markdown and HTML forms are all written. */
import type { BudgetCheck } from './model.js';
import { grouped, percent, percentChange, signed } from './text.js';

export interface Cell {
  text: string;
  /** What the cell sorts by. */
  value: number;
  /** Whether a positive value is growth. */
  isChange?: boolean;
}

export interface Row {
  cells: Cell[];
  name: string;
  note?: 'added' | 'removed';
  /** The row stands for many things, or for their total, and its name is our own text. */
  isSummary?: boolean;
}

/** In a file's sections, namespaces and functions, a row's first cell is its part of the whole: its bytes, or its change in bytes. */
export interface Table {
  /** What the rows name. */
  subject: string;
  headings: string[];
  rows: Row[];
}

export interface FileView {
  title: string;
  sections: Table;
  namespaces: Table;
  functions: Table;
  /** Any tables that come after those. */
  others: Table[];
  warnings: string[];
}

export interface View {
  kind: 'size' | 'diff';
  title: string;
  totals: Table[];
  budget?: BudgetCheck;
  files: FileView[];
}

/** Those that have rows, in order. */
export function tablesOf({ sections, namespaces, functions, others }: FileView): Table[] {
  return [sections, namespaces, functions, ...others].filter(({ rows }) => rows.length > 0);
}

export const NAMESPACE_SUBJECT = 'crate or namespace';

/** The order in which sizes are shown. */
export const SIZES = ['raw', 'gzip', 'brotli'] as const;

export const NO_CELL: Cell = { text: '', value: 0 };

export function bytesCell(value: number): Cell {
  return { text: grouped(value), value };
}

export function shareCell(value: number, whole: number): Cell {
  return { text: percent(value, whole), value };
}

export function changeCell(value: number): Cell {
  return { text: signed(value), value, isChange: true };
}

export function percentChangeCell(before: number, after: number): Cell {
  return { text: percentChange(before, after), value: before === 0 ? 0 : after / before - 1, isChange: true };
}

export function budgetVerdict({ goal, limit, bytes, exceeded }: BudgetCheck): string {
  const margin = `${grouped(Math.abs(bytes - limit))} ${exceeded ? 'over' : 'under'}`;
  return `${exceeded ? 'Over' : 'Within'} budget: ${grouped(bytes)} ${goal} bytes, ${margin} the limit of ${grouped(limit)}`;
}
