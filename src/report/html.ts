/** One page that needs no other file and no network. */
import { createHash } from 'node:crypto';
import { escapeHtml } from './escape.js';
import { SCRIPT } from './html-script.js';
import { STYLE } from './html-style.js';
import { plainPath } from './names.js';
import { treemaps } from './treemap.js';
import { budgetVerdict, type Cell, type FileView, type Row, type Table, type View } from './view.js';

const CAPTIONS = {
  size: 'Area shows raw bytes.',
  diff: 'Area shows the change in raw bytes: <span class="up">red grew</span>, <span class="down">green shrank</span>.',
};

function cell({ text, value, isChange }: Cell): string {
  const tone = isChange && value !== 0 ? ` class="${value > 0 ? 'up' : 'down'}"` : '';
  return `<td data-value="${value}"${tone}>${text}</td>`;
}

/** A longer name may be cut short, so it can take the focus, which shows it whole. */
const ALWAYS_FITS = 80;

function row({ name, note, cells }: Row): string {
  const path = plainPath(name);
  const attributes = `${name.length > ALWAYS_FITS ? ' tabindex="0"' : ''}${path === name ? '' : ` data-path="${escapeHtml(path)}"`}`;
  const label = `<div${attributes}>${escapeHtml(name)}</div>${note ? `<small>${note}</small>` : ''}`;
  return `<tr><td>${label}</td>${cells.map(cell).join('')}</tr>\n`;
}

/** Summary rows go in the foot, where sorting leaves them alone. */
function table({ subject, headings, rows }: Table): string {
  const body = rows.filter(({ isSummary }) => !isSummary);
  const foot = rows.filter(({ isSummary }) => isSummary);
  const head = [subject, ...headings].map((text) => `<th>${body.length > 1 ? `<button>${text}</button>` : text}</th>`);
  return `<table${headings.length > 2 ? ' class="broad"' : ''}><thead><tr>${head.join('')}</tr></thead>
<tbody>${body.map(row).join('')}</tbody><tfoot>${foot.map(row).join('')}</tfoot></table>`;
}

function panel(kind: string, content: Table): string {
  return content.rows.length > 0 ? `<div class="${kind}">${table(content)}</div>` : '';
}

function functionList(functions: Table): string {
  if (functions.rows.length === 0) return '';
  return `<div class="functions">
<input type="search" placeholder="Filter functions" aria-label="Filter functions" autocomplete="off">
<output></output>${panel('scroll', functions)}</div>`;
}

function figure(file: FileView, kind: View['kind']): string {
  const maps = treemaps(file);
  const hint = 'Point at a tile or touch it for its full name. The arrow keys go from tile to tile.';
  return maps && `<figure><p>${CAPTIONS[kind]}</p>${maps}<figcaption aria-live="polite">${hint}</figcaption></figure>`;
}

function fileSection(file: FileView, kind: View['kind']): string {
  return `<section><h2>${escapeHtml(file.title)}</h2>
${file.warnings.map((warning) => `<p class="up">Warning: ${escapeHtml(warning)}</p>`).join('')}
${figure(file, kind)}
<div class="tables">${panel('sections', file.sections)}${panel('namespaces', file.namespaces)}
${functionList(file.functions)}${file.others.map((each) => panel('scroll', each)).join('')}</div></section>`;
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
