import escapeMarkup from 'escape-html';
import { printable } from './text.js';

/** Makes any name plain text, in an element or in a quoted attribute. */
export function escapeHtml(text: string): string {
  return escapeMarkup(printable(text));
}
