/** Before DWARF 5, the folder that a line table's paths start from is named only by its compilation unit. */
import { Attribute } from './codes.js';
import { Cursor, Form, type FormValue, type Sections } from './cursor.js';

type Abbreviation = [attribute: number, form: number][];

function abbreviationOf(table: Cursor, code: number): Abbreviation {
  for (let each = table.unsigned(); each !== 0; each = table.unsigned()) {
    // Its tag, and whether it has children.
    table.unsigned();
    table.byte();
    const fields: Abbreviation = [];
    for (;;) {
      const [attribute, form] = [table.unsigned(), table.unsigned()];
      if (attribute === 0) break;
      if (form === Form.implicitConst) table.signed();
      fields.push([attribute, form]);
    }
    if (each === code) return fields;
  }
  return table.fail(`lacks the abbreviation ${code}`);
}

/** By the offset of a line table in `.debug_line`. */
export function readCompilationFolders(sections: Sections): Map<FormValue, string> {
  const folders = new Map<FormValue, string>();
  for (const info = new Cursor(sections, '.debug_info'); !info.done; ) {
    const unit = info.unit();
    if (unit.version() >= 5) continue;
    const abbreviations = new Cursor(sections, '.debug_abbrev', unit.unsigned(4));
    const addressSize = unit.byte();
    const fields = abbreviationOf(abbreviations, unit.unsigned());
    const values = new Map(fields.map(([attribute, form]) => [attribute, unit.value(form, addressSize)]));
    const folder = values.get(Attribute.compDir);
    if (typeof folder === 'string') folders.set(values.get(Attribute.stmtList), folder);
  }
  return folders;
}
