/** A file's treemap, as HTML that needs no script. A tile's area is its bytes, or in a diff its change in bytes. */
import { type HierarchyRectangularNode, hierarchy, treemap as layout, treemapSquarify } from 'd3-hierarchy';
import { groupBy } from '../support/collections.js';
import { escapeHtml } from './escape.js';
import { grouped, shortened, sum } from './text.js';
import { bytesCell, type Cell, changeCell, type FileView, type Row } from './view.js';

interface Tile {
  name: string;
  amount: Cell;
  /** The CSS class that gives its colour. */
  colour: string;
  children?: Tile[];
}

/** The page scales the map, but it is laid out as if it had this many pixels. */
const [WIDTH, HEIGHT] = [1120, 640];
const GROUP_LABEL_HEIGHT = 20;
/** Functions under this share of the map could not be seen or pointed at, so they are merged. */
const SMALLEST_SHARE = 1 / 3000;
const HUES = 8;

function area({ amount }: Tile): number {
  return Math.abs(amount.value);
}

function tile(name: string, amount: Cell, colour: string): Tile {
  if (!amount.isChange) return { name, amount, colour };
  return { name, amount, colour: amount.value > 0 ? 'grew' : 'shrank' };
}

/** The crate, namespace or Go package: `core` in `<core::fmt::Error as Debug>::fmt`. */
function namespaceOf({ name }: Row): string {
  return /^[^(]*?\b([a-z_]\w*)::/i.exec(name)?.[1] ?? /^([\w/]+)\.[a-z(]/i.exec(name)?.[1] ?? 'code';
}

/** What fits on a tile: `fmt` in `<core::fmt::Error as Debug>::fmt`, and `grow` in `std::vector<a::b>::grow(c::d)`. */
function lastPartOf(name: string): string {
  let [start, depth] = [0, 0];
  for (const { 0: mark, index } of name.matchAll(/::(?=[\w~])|->|[<(>)]/g)) {
    if (mark === '::' && depth === 0) start = index + mark.length;
    else if (mark.length === 1) depth += '<('.includes(mark) ? 1 : -1;
  }
  return start === 0 ? name : name.slice(start).replace(/(?<=\w)(::<|[<(]).*/, '');
}

function totalCell(rows: Row[]): Cell {
  const total = sum(rows, ({ cells }) => cells[0].value);
  return rows[0].cells[0].isChange ? changeCell(total) : bytesCell(total);
}

function functionTiles(rows: Row[], smallest: number, colour: string): Tile[] {
  const kindOf = ({ cells: [{ value }] }: Row): string => (Math.abs(value) >= smallest ? 'large' : `${value > 0}`);
  return [...groupBy(rows, kindOf)].flatMap(([kind, group]) =>
    kind === 'large' || group.length === 1
      ? group.map(({ name, cells }) => tile(name, cells[0], colour))
      : [tile(`${grouped(group.length)} more`, totalCell(group), colour)],
  );
}

function tilesOf({ sections, functions }: FileView): Tile[] {
  const listed = functions.rows.filter(({ isSummary }) => !isSummary);
  const others = sections.rows.filter(({ name, isSummary }) => !isSummary && (name !== 'code' || listed.length === 0));
  const smallest = SMALLEST_SHARE * sum([...listed, ...others], ({ cells }) => Math.abs(cells[0].value));
  const namespaces = Array.from(groupBy(listed, namespaceOf), ([name, rows], rank) => ({
    name,
    amount: totalCell(rows),
    colour: 'group',
    children: functionTiles(rows, smallest, `hue${rank % HUES}`),
  }));
  return [...namespaces, ...others.map(({ name, cells }) => tile(`${name} section`, cells[0], 'section'))];
}

function hasRoomForLabel({ x0, y0, x1, y1, children }: HierarchyRectangularNode<Tile>): boolean {
  return x1 - x0 > 40 && y1 - y0 > (children ? 3 : 1.6) * GROUP_LABEL_HEIGHT;
}

function element(node: HierarchyRectangularNode<Tile>): string {
  const { x0, y0, x1, y1, data } = node;
  const share = (length: number, whole: number): string => `${((100 * length) / whole).toFixed(2)}%`;
  const box = `left:${share(x0, WIDTH)};top:${share(y0, HEIGHT)};width:${share(x1 - x0, WIDTH)};height:${share(y1 - y0, HEIGHT)}`;
  const shown = data.colour === 'section' ? data.name : lastPartOf(data.name);
  const label = hasRoomForLabel(node)
    ? `<b>${escapeHtml(shortened(shown, 80))}</b> <span>${data.amount.text}</span>`
    : '';
  return `<div class="${data.colour}" style="${box}" title="${escapeHtml(data.name)}: ${data.amount.text} bytes">${label}</div>`;
}

export function treemap(file: FileView): string {
  const root = hierarchy<Tile>({ name: '', amount: bytesCell(0), colour: '', children: tilesOf(file) })
    .sum((each) => (each.children ? 0 : area(each)))
    .sort((a, b) => Number(b.value) - Number(a.value));
  if (!root.value) return '';
  const nodes = layout<Tile>()
    .tile(treemapSquarify.ratio(1.3))
    .size([WIDTH, HEIGHT])
    .paddingInner((node) => (node.depth === 0 ? 3 : 0))
    .paddingTop((node) => (node.depth > 0 && hasRoomForLabel(node) ? GROUP_LABEL_HEIGHT : 0))(root)
    .descendants();
  return `<div class="treemap" style="aspect-ratio:${WIDTH}/${HEIGHT}">\n${nodes.slice(1).map(element).join('\n')}\n</div>`;
}
