/** The addresses that an entry covers (DWARF 5, section 2.17). */
import { Attribute } from './codes.js';
import { Cursor, Form } from './cursor.js';
import { type Entry, numberIn, type Unit } from './units.js';

type Range = [start: number, end: number];

const ListItem = {
  end: 0,
  baseAddressx: 1,
  startxEndx: 2,
  startxLength: 3,
  offsetPair: 4,
  baseAddress: 5,
  startEnd: 6,
  startLength: 7,
} as const;

function readOldList(list: Cursor, addressSize: number, unitBase: number): Range[] {
  const ranges: Range[] = [];
  for (let base = unitBase; ; ) {
    const [start, end] = [list.unsigned(addressSize), list.unsigned(addressSize)];
    if (start === 0 && end === 0) return ranges;
    if (start >= 0x100 ** addressSize - 1) base = end;
    else ranges.push([base + start, base + end]);
  }
}

function readList(list: Cursor, unit: Unit, unitBase: number): Range[] {
  const address = (): number => list.unsigned(unit.header.addressSize);
  const indexed = (): number => unit.addressAt(list.unsigned());
  const withLength = (start: number): Range => [start, start + list.unsigned()];
  const ranges: Range[] = [];
  for (let base = unitBase, kind = list.byte(); kind !== ListItem.end; kind = list.byte()) {
    if (kind === ListItem.baseAddressx) base = indexed();
    else if (kind === ListItem.baseAddress) base = address();
    else if (kind === ListItem.startxEndx) ranges.push([indexed(), indexed()]);
    else if (kind === ListItem.startxLength) ranges.push(withLength(indexed()));
    else if (kind === ListItem.offsetPair) ranges.push([base + list.unsigned(), base + list.unsigned()]);
    else if (kind === ListItem.startEnd) ranges.push([address(), address()]);
    else if (kind === ListItem.startLength) ranges.push(withLength(address()));
    else list.fail(`has an item of the unknown kind ${kind}`);
  }
  return ranges;
}

export function rangesOf(entry: Entry, unit: Unit): Range[] {
  const low = unit.address(entry, Attribute.lowPc);
  if (low !== undefined)
    return [[low, unit.address(entry, Attribute.highPc) ?? low + numberIn(entry, Attribute.highPc)]];
  const form = entry.get(Attribute.ranges)?.form;
  if (form === undefined) return [];
  const { sections, header, root } = unit;
  const base = unit.address(root, Attribute.lowPc) ?? 0;
  let offset = numberIn(entry, Attribute.ranges);
  if (header.version < 5) return readOldList(new Cursor(sections, '.debug_ranges', offset), header.addressSize, base);
  if (form === Form.rnglistx) {
    offset =
      numberIn(root, Attribute.rnglistsBase) + unit.indexed('.debug_rnglists', Attribute.rnglistsBase, offset, 4);
  }
  return readList(new Cursor(sections, '.debug_rnglists', offset), unit, base);
}
