/** The compilation units of `.debug_info`, and their entries (DWARF 5, section 7.5). */
import { Attribute } from './codes.js';
import { Cursor, Form, type FormValue, type Sections } from './cursor.js';

interface Abbreviation {
  tag: number;
  hasChildren: boolean;
  fields: { attribute: number; form: number; constant?: number }[];
}

/** By attribute. */
export type Entry = Map<number, { form: number; value: FormValue }>;

const FULL_UNIT = 1;
const STRING_INDEX_FORMS: readonly number[] = [0x1a, 0x25, 0x26, 0x27, 0x28];
const ADDRESS_INDEX_FORMS: readonly number[] = [0x1b, 0x29, 0x2a, 0x2b, 0x2c];

function readAbbreviations(table: Cursor): Map<number, Abbreviation> {
  const abbreviations = new Map<number, Abbreviation>();
  for (let code = table.unsigned(); code !== 0; code = table.unsigned()) {
    const each: Abbreviation = { tag: table.unsigned(), hasChildren: table.byte() !== 0, fields: [] };
    for (;;) {
      const [attribute, form] = [table.unsigned(), table.unsigned()];
      if (attribute === 0) break;
      each.fields.push({ attribute, form, constant: form === Form.implicitConst ? table.signed() : undefined });
    }
    abbreviations.set(code, each);
  }
  return abbreviations;
}

interface Header {
  offset: number;
  version: number;
  addressSize: number;
  abbreviations: Map<number, Abbreviation>;
}

export class Unit {
  readonly offset: number;
  readonly root: Entry;

  /** `content` stands at the first entry. */
  constructor(
    readonly sections: Sections,
    readonly header: Header,
    private readonly content: Cursor,
  ) {
    this.offset = header.offset;
    this.root = this.entryAt(content.at);
  }

  private read(cursor: Cursor, { fields }: Abbreviation): Entry {
    const entry: Entry = new Map();
    for (const { attribute, form, constant } of fields) {
      entry.set(attribute, { form, value: constant ?? cursor.value(form, this.header.addressSize) });
    }
    return entry;
  }

  private abbreviation(cursor: Cursor, code: number): Abbreviation {
    return this.header.abbreviations.get(code) ?? cursor.fail(`has the unknown abbreviation ${code}`);
  }

  entryAt(offset: number): Entry {
    const cursor = new Cursor(this.sections, '.debug_info', offset, this.content.end);
    return this.read(cursor, this.abbreviation(cursor, cursor.unsigned()));
  }

  /** Calls `visit` on the entries with these tags. Each is given what the call on the one around it returned. */
  walk<State>(tags: readonly number[], visit: (tag: number, entry: Entry, outer?: State) => State): void {
    const cursor = new Cursor(this.sections, '.debug_info', this.content.at, this.content.end);
    const open: (State | undefined)[] = [];
    while (!cursor.done) {
      const code = cursor.unsigned();
      if (code === 0) {
        open.pop();
        continue;
      }
      const abbreviation = this.abbreviation(cursor, code);
      let state = open.at(-1);
      if (tags.includes(abbreviation.tag)) state = visit(abbreviation.tag, this.read(cursor, abbreviation), state);
      else for (const { form } of abbreviation.fields) cursor.skipValue(form, this.header.addressSize);
      if (abbreviation.hasChildren) open.push(state);
    }
  }

  /** An item of one of the tables that DWARF 5 refers to by index. `base` is the attribute that says where it starts. */
  indexed(section: string, base: number, index: number, size: number): number {
    return new Cursor(this.sections, section, numberIn(this.root, base) + index * size).unsigned(size);
  }

  addressAt(index: number): number {
    return this.indexed('.debug_addr', Attribute.addrBase, index, this.header.addressSize);
  }

  /** Undefined if the attribute is absent, or is no address. */
  address(entry: Entry, attribute: number): number | undefined {
    const { form = 0, value } = entry.get(attribute) ?? {};
    if (form === Form.addr) return Number(value);
    return ADDRESS_INDEX_FORMS.includes(form) ? this.addressAt(Number(value)) : undefined;
  }

  text(entry: Entry, attribute: number): string | undefined {
    const { form = 0, value } = entry.get(attribute) ?? {};
    if (!STRING_INDEX_FORMS.includes(form)) return typeof value === 'string' ? value : undefined;
    const offset = this.indexed('.debug_str_offsets', Attribute.strOffsetsBase, Number(value), 4);
    return new Cursor(this.sections, '.debug_str', offset).text();
  }
}

export function numberIn(entry: Entry, attribute: number): number {
  const value = entry.get(attribute)?.value;
  return typeof value === 'number' ? value : 0;
}

/** Units of types, and skeletons of units that are kept in other files, are passed over. */
export function readUnits(sections: Sections): Unit[] {
  const tables = new Map<number, Map<number, Abbreviation>>();
  const units: Unit[] = [];
  for (const info = new Cursor(sections, '.debug_info'); !info.done; ) {
    const offset = info.at;
    const content = info.unit();
    const version = content.version();
    if (version >= 5 && content.byte() !== FULL_UNIT) continue;
    const [addressSize, table] =
      version >= 5 ? [content.byte(), content.unsigned(4)] : [content.unsigned(4), content.byte()].reverse();
    if (addressSize !== 4 && addressSize !== 8) content.fail(`has addresses of ${addressSize} bytes`);
    const abbreviations = tables.get(table) ?? readAbbreviations(new Cursor(sections, '.debug_abbrev', table));
    tables.set(table, abbreviations);
    units.push(new Unit(sections, { offset, version, addressSize, abbreviations }, content));
  }
  return units;
}
