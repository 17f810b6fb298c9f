/** The style sheet that the HTML page carries. */

export const STYLE = `
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --text: #1c2330; --soft: #626c7d; --line: #e3e6ec;
  --up: #c0322b; --down: #157a46; --tile: 84%; }
@media (prefers-color-scheme: dark) {
  :root { --page: #101319; --card: #191d26; --text: #e4e8f0; --soft: #98a2b5; --line: #2b3140;
    --up: #ff8f87; --down: #63d69a; --tile: 23%; }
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
.totals table { width: auto; max-width: 100%; }
.totals th, .totals td { padding-left: 28px; }
.totals :is(th, td):first-child { width: auto; padding-left: 8px; }
.tables { margin-top: 8px; }
.tables > * { flex: 1 1 420px; min-width: 0; }
.tables > .functions { flex-basis: 100%; }
output { display: block; padding: 0 8px; color: var(--soft); }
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
td div { display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 3; overflow: hidden; }
td div:focus { display: block; max-height: 15em; overflow: auto; }
.filtered tfoot { display: none; }
tfoot tr:last-child { font-weight: 600; }
tfoot tr:last-child td { border: 0; }
small { padding: 1px 7px; border-radius: 9px; background: var(--line); font: 11px system-ui, sans-serif; }
figure { margin: 0; }
figcaption { height: 3.6em; padding-top: 6px; overflow: auto; overflow-wrap: anywhere; background: var(--card); }
figure:focus-within figcaption { position: sticky; bottom: 0; z-index: 2; }
.treemap { position: relative; }
.treemap[data-for=narrow] { display: none; }
.treemap button { position: absolute; display: flex; flex-direction: column; overflow: hidden; padding: 0; border: 0;
  color: inherit; font: 11px/14px system-ui, sans-serif; text-align: left; white-space: nowrap; cursor: pointer;
  background: hsl(var(--hue) var(--saturation, 55%) var(--tile)); box-shadow: inset -1px -1px var(--card); }
.treemap button:not(:empty) { padding: 3px 4px; }
.treemap button:not(.group):is(:hover, :focus) { outline: 2px solid var(--text); z-index: 1; }
.treemap b { max-width: 100%; overflow: hidden; font-weight: 500; text-overflow: ellipsis; }
.treemap .group { flex-flow: row wrap; align-content: start; gap: 20px 4px; background: var(--line); }
.treemap .group:focus { outline: 2px solid var(--text); }
.treemap .group b { font-weight: 700; }
.section { --hue: 220; --saturation: 14%; }
.grew { --hue: 4; --saturation: 72%; }
.shrank { --hue: 148; --saturation: 45%; }
.hue0 { --hue: 214; } .hue1 { --hue: 168; } .hue2 { --hue: 38; } .hue3 { --hue: 268; }
.hue4 { --hue: 340; } .hue5 { --hue: 92; } .hue6 { --hue: 192; } .hue7 { --hue: 16; }
@media (max-width: 720px) {
  body { padding: 16px 10px; }
  section { padding: 12px; }
  .treemap[data-for=wide] { display: none; }
  .treemap[data-for=narrow] { display: block; }
  .totals { font-size: 14px; }
  .broad, .broad :is(thead, tbody, tfoot) { display: block; }
  .totals table { width: 100%; }
  .broad thead { position: sticky; top: 0; }
  .broad tr:not([hidden]) { display: flex; flex-wrap: wrap; border-bottom: 1px solid var(--line); background: var(--card); }
  table.broad :is(th, td) { position: static; flex: 1 1 0; padding: 0 4px 4px; border: 0; }
  table.broad :is(th, td):first-child { flex: 0 0 100%; padding: 5px 4px 0; }
  .filtered .broad tfoot { display: none; }
}
`;
