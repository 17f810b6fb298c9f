/** A file's treemap, as HTML. A tile's area is its bytes, or in a diff its change in bytes. */
import { type HierarchyRectangularNode, hierarchy, treemap as layout, treemapSquarify } from 'd3-hierarchy';
import { groupBy } from '../support/collections.js';
import { escapeHtml } from './escape.js';
import { lastPartOf, namespaceOf } from './names.js';
import { grouped, shortened, sum } from './text.js';
import { bytesCell, type Cell, changeCell, type FileView, type Row } from './view.js';

interface Tile {
  name: string;
  amount: Cell;
  /** The CSS class that gives its colour. */
  colour: string;
  children?: Tile[];
}

/** The page stretches a map to its own width, but never in height, so that the labels keep their room. */
interface Shape {
  screen: string;
  width: number;
  height: number;
  /** Functions under this share of the map could not be seen or touched, so they are merged. */
  smallestShare: number;
}

const SHAPES: readonly Shape[] = [
  { screen: 'wide', width: 1120, height: 640, smallestShare: 1 / 3000 },
  { screen: 'narrow', width: 344, height: 600, smallestShare: 1 / 200 },
];
const GROUP_LABEL_HEIGHT = 20;
const HUES = 8;

function area({ amount }: Tile): number {
  return Math.abs(amount.value);
}

function tile(name: string, amount: Cell, colour: string): Tile {
  if (!amount.isChange) return { name, amount, colour };
  return { name, amount, colour: amount.value > 0 ? 'grew' : 'shrank' };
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

function tilesOf({ sections, functions }: FileView, { smallestShare }: Shape): Tile[] {
  const listed = functions.rows.filter(({ isSummary }) => !isSummary);
  const others = sections.rows.filter(({ name, isSummary }) => !isSummary && (name !== 'code' || listed.length === 0));
  const smallest = smallestShare * sum([...listed, ...others], ({ cells }) => Math.abs(cells[0].value));
  const namespaces = Array.from(
    groupBy(listed, ({ name }) => namespaceOf(name)),
    ([name, rows], rank) => ({
      name,
      amount: totalCell(rows),
      colour: 'group',
      children: functionTiles(rows, smallest, `hue${rank % HUES}`),
    }),
  );
  return [...namespaces, ...others.map(({ name, cells }) => tile(`${name} section`, cells[0], 'section'))];
}

function hasRoomForLabel({ x0, y0, x1, y1, children }: HierarchyRectangularNode<Tile>): boolean {
  return x1 - x0 > 48 && y1 - y0 > (children ? 2 : 1.7) * GROUP_LABEL_HEIGHT;
}

/** Only the first tile is a tab stop. The script moves that along with the arrow keys. */
function element(node: HierarchyRectangularNode<Tile>, at: number, { width, height }: Shape): string {
  const { x0, y0, x1, y1, data } = node;
  const share = (length: number, whole: number): string => `${((100 * length) / whole).toFixed(2)}%`;
  const box = `left:${share(x0, width)};top:${share(y0, height)};width:${share(x1 - x0, width)};height:${share(y1 - y0, height)}`;
  const shown = data.colour === 'section' ? data.name : lastPartOf(data.name);
  const label = hasRoomForLabel(node)
    ? `<b>${escapeHtml(shortened(shown, 80))}</b> <span>${data.amount.text}</span>`
    : '';
  const title = `${escapeHtml(data.name)}: ${data.amount.text} bytes`;
  return `<button class="${data.colour}" tabindex="${at === 0 ? 0 : -1}" style="${box}" title="${title}">${label}</button>`;
}

function treemap(file: FileView, shape: Shape): string {
  const root = hierarchy<Tile>({ name: '', amount: bytesCell(0), colour: '', children: tilesOf(file, shape) })
    .sum((each) => (each.children ? 0 : area(each)))
    .sort((a, b) => Number(b.value) - Number(a.value));
  if (!root.value) return '';
  const tiles: string[] = [];
  layout<Tile>()
    .tile(treemapSquarify.ratio(1.3))
    .size([shape.width, shape.height])
    .paddingInner((node) => (node.depth === 0 ? 3 : 0))
    .paddingTop((node) => (node.depth > 0 && hasRoomForLabel(node) ? GROUP_LABEL_HEIGHT : 0))(root)
    .eachBefore((node) => node.depth > 0 && tiles.push(element(node, tiles.length, shape)));
  return `<div class="treemap" data-for="${shape.screen}" style="height:${shape.height}px">\n${tiles.join('\n')}\n</div>`;
}

/** One for wide screens and one for narrow ones. The style sheet shows the one that fits. */
export function treemaps(file: FileView): string {
  return SHAPES.map((shape) => treemap(file, shape)).join('');
}
