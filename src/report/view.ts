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

/** In the tables of a file, a row's first cell is its part of the whole: its bytes, or its change in bytes. */
export interface Table {
  /** What the rows name. */
  subject: string;
  headings: string[];
  rows: Row[];
}

export interface FileView {
  title: string;
  sections: Table;
  functions: Table;
  warnings: string[];
}

export interface View {
  kind: 'size' | 'diff';
  title: string;
  totals: Table[];
  budget?: BudgetCheck;
  files: FileView[];
}

/** The order in which sizes are shown. */
export const SIZES = ['raw', 'gzip', 'brotli'] as const;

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
