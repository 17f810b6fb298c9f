/** One page that needs no other file and no network. */
import { createHash } from 'node:crypto';
import { escapeHtml } from './escape.js';
import { SCRIPT, STYLE } from './html-assets.js';
import { treemap } from './treemap.js';
import { budgetVerdict, type Cell, type FileView, type Row, type Table, type View } from './view.js';

const CAPTIONS = {
  size: 'Area shows raw bytes. Point at a tile for its full name.',
  diff: 'Area shows the change in raw bytes: <span class="up">red grew</span>, <span class="down">green shrank</span>.',
};

function cell({ text, value, isChange }: Cell): string {
  const tone = isChange && value !== 0 ? ` class="${value > 0 ? 'up' : 'down'}"` : '';
  return `<td data-value="${value}"${tone}>${text}</td>`;
}

function row({ name, note, cells }: Row): string {
  return `<tr><td>${escapeHtml(name)}${note ? ` <small>${note}</small>` : ''}</td>${cells.map(cell).join('')}</tr>\n`;
}

/** Summary rows go in the foot, where sorting leaves them alone. */
function table({ subject, headings, rows }: Table): string {
  const body = rows.filter(({ isSummary }) => !isSummary);
  const foot = rows.filter(({ isSummary }) => isSummary);
  const head = [subject, ...headings].map((text) => `<th>${body.length > 1 ? `<button>${text}</button>` : text}</th>`);
  return `<table><thead><tr>${head.join('')}</tr></thead>
<tbody>${body.map(row).join('')}</tbody><tfoot>${foot.map(row).join('')}</tfoot></table>`;
}

function functionList(functions: Table): string {
  if (functions.rows.length === 0) return '';
  return `<div class="functions"><input type="search" placeholder="Filter functions" aria-label="Filter functions">
<div class="scroll">${table(functions)}</div></div>`;
}

function fileSection(file: FileView, kind: View['kind']): string {
  const map = treemap(file);
  return `<section><h2>${escapeHtml(file.title)}</h2>
${file.warnings.map((warning) => `<p class="up">Warning: ${escapeHtml(warning)}</p>`).join('')}
${map && `<p>${CAPTIONS[kind]}</p>${map}`}
<div class="tables"><div class="sections">${table(file.sections)}</div>${functionList(file.functions)}</div></section>`;
}

export function html({ kind, title, totals, budget, files }: View): string {
  const scriptHash = createHash('sha256').update(SCRIPT).digest('base64');
  return `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${scriptHash}'">
<title>${title}</title><style>${STYLE}</style></head>
<body><h1>${title}</h1>
${budget ? `<p class="verdict ${budget.exceeded ? 'up' : 'down'}">${budgetVerdict(budget)}</p>` : ''}
<section class="totals">${totals.map(table).join('\n')}</section>
${files.map((file) => fileSection(file, kind)).join('\n')}
<script>${SCRIPT}</script></body></html>
`;
}
