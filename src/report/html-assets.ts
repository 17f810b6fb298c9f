/** The style sheet and the script that the HTML page carries. */

export const STYLE = `
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --text: #1c2330; --soft: #626c7d; --line: #e3e6ec;
  --up: #c0322b; --down: #157a46; --tile: 84%; }
@media (prefers-color-scheme: dark) {
  :root { --page: #101319; --card: #191d26; --text: #e4e8f0; --soft: #98a2b5; --line: #2b3140;
    --up: #ff8f87; --down: #63d69a; --tile: 29%; }
}
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 28px 20px; max-width: 1202px; background: var(--page); color: var(--text);
  font: 14px/1.45 system-ui, sans-serif; }
h1 { margin: 0 0 16px; font-size: 24px; }
h2 { margin: 0; font-size: 16px; overflow-wrap: anywhere; }
section { margin-bottom: 20px; padding: 20px; border: 1px solid var(--line); border-radius: 10px; background: var(--card); }
p { margin: 2px 0 12px; color: var(--soft); }
.verdict { font-weight: 600; }
.up { color: var(--up); }
.down { color: var(--down); }
.totals, .tables { display: flex; flex-wrap: wrap; gap: 20px 36px; align-items: start; }
.totals { font-size: 16px; }
.totals table { width: auto; }
.totals th, .totals td { padding-left: 28px; }
.totals :is(th, td):first-child { width: auto; padding-left: 8px; }
.tables { margin-top: 20px; }
.sections { flex: 1 1 340px; }
.functions { flex: 2 1 560px; min-width: 0; }
.scroll { max-height: 560px; overflow: auto; }
input { width: 100%; margin-bottom: 6px; padding: 6px 10px; border: 1px solid var(--line); border-radius: 6px;
  background: var(--page); font: inherit; }
table { width: 100%; border-spacing: 0; font-variant-numeric: tabular-nums; }
th, td { padding: 5px 8px; border-bottom: 1px solid var(--line); text-align: right; vertical-align: baseline; white-space: nowrap; }
th:first-child, td:first-child { width: 100%; text-align: left; white-space: normal; overflow-wrap: anywhere; }
th { position: sticky; top: 0; background: var(--card); color: var(--soft); font-size: 13px; font-weight: 600; }
th button { all: unset; cursor: pointer; }
th button:hover, th button:focus-visible { text-decoration: underline; }
th[aria-sort=ascending]::after { content: " ↑"; }
th[aria-sort=descending]::after { content: " ↓"; }
tbody tr:hover { background: var(--page); }
tbody td:first-child { font: 0.9em/1.5 ui-monospace, monospace; }
tfoot tr:last-child { font-weight: 600; }
tfoot tr:last-child td { border: 0; }
small { padding: 1px 7px; border-radius: 9px; background: var(--line); font: 11px system-ui, sans-serif; }
.treemap { position: relative; }
.treemap div { position: absolute; overflow: hidden; font-size: 11px; line-height: 14px; overflow-wrap: anywhere;
  background: hsl(var(--hue) var(--saturation, 55%) var(--tile)); box-shadow: inset -1px -1px var(--card); }
.treemap div:not(:empty) { padding: 3px 4px; }
.treemap div:not(.group):hover { filter: brightness(1.08); outline: 2px solid var(--text); z-index: 1; }
.treemap b { display: block; overflow: hidden; font-weight: 500; text-overflow: ellipsis; white-space: nowrap; }
.treemap span { opacity: 0.7; white-space: nowrap; }
.treemap .group { background: var(--line); white-space: nowrap; text-overflow: ellipsis; }
.treemap .group b { display: inline; font-weight: 700; }
.section { --hue: 220; --saturation: 14%; }
.grew { --hue: 4; --saturation: 72%; }
.shrank { --hue: 148; --saturation: 45%; }
.hue0 { --hue: 214; } .hue1 { --hue: 168; } .hue2 { --hue: 38; } .hue3 { --hue: 268; }
.hue4 { --hue: 340; } .hue5 { --hue: 92; } .hue6 { --hue: 192; } .hue7 { --hue: 16; }
`;

export const SCRIPT = `
for (const button of document.querySelectorAll('th button')) {
  button.addEventListener('click', () => {
    const heading = button.parentElement;
    const column = heading.cellIndex;
    const descending = heading.ariaSort ? heading.ariaSort === 'ascending' : column > 0;
    for (const other of heading.parentElement.cells) other.ariaSort = null;
    heading.ariaSort = descending ? 'descending' : 'ascending';
    const body = heading.closest('table').tBodies[0];
    const compare = column > 0
      ? (a, b) => a.dataset.value - b.dataset.value
      : (a, b) => a.textContent.localeCompare(b.textContent);
    const cells = Array.from(body.rows, (row) => row.cells[column]);
    cells.sort((a, b) => (descending ? compare(b, a) : compare(a, b)));
    body.replaceChildren();
    for (const cell of cells) body.append(cell.parentElement);
  });
}
for (const input of document.querySelectorAll('input')) {
  input.addEventListener('input', () => {
    const wanted = input.value.toLowerCase();
    for (const row of input.parentElement.querySelectorAll('tbody tr')) {
      row.hidden = !row.cells[0].textContent.toLowerCase().includes(wanted);
    }
  });
}
`;
