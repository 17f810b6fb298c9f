/** What a pass may still add before the module passes one of the hosts' limits. */
import { localsAllowed } from '../wasm/host-limits.js';
import type { TypeDef } from '../wasm/module.js';
import type { Signature } from '../wasm/types.js';
import type { Editor } from './editor.js';

/** The limits on sums over the whole module. */
type Total = 'functions' | 'allLocals' | 'allParameters' | 'globals' | 'types' | 'elementSegments' | 'elementEntries';

const keyOf = ({ params, results }: Signature): string => `${params}>${results}`;
const isPlainFunction = ({ kind, final, groupSize, supertypes }: TypeDef): boolean =>
  kind === 'func' && final && groupSize === 1 && supertypes.length === 0;

function roomLeft(editor: Editor): Record<Total, number> {
  const { allowance, program } = editor;
  const functions = editor.functions();
  const sum = (countOf: (id: number) => number): number => functions.reduce((all, id) => all + countOf(id), 0);
  const imported = program.imports.filter(({ kind, index }) => kind === 'func' && !program.removed.func.has(index));
  const elements = program.elements.filter((_, id) => !program.removed.elem.has(id));
  return {
    functions: Math.min(allowance.functions, allowance.functionsWithImports - imported.length) - functions.length,
    allLocals: allowance.allLocals - sum((id) => editor.body(id).locals.length),
    allParameters: allowance.allParameters - sum((id) => editor.signature(id).params.length),
    globals: allowance.globals - program.globals.length + program.removed.global.size,
    // Types that are no longer used count too, since they go only when the module is packed.
    types: allowance.types - program.types.length,
    elementSegments: allowance.elementSegments - elements.length,
    elementEntries: allowance.elementEntries - elements.reduce((all, { items }) => all + items.length, 0),
  };
}

/** Counts the module when it is first asked. So a pass takes room for all that it adds, and before it adds it. */
export class Room {
  private left: Record<Total, number> | undefined;
  private declared: Set<string> | undefined;

  constructor(private readonly editor: Editor) {}

  /** Takes room for these counts and for those of the signatures that have no type yet, or else for nothing. */
  take(wanted: Partial<Record<Total, number>>, signatures: readonly Signature[] = []): boolean {
    this.declared ??= new Set(this.editor.program.types.filter(isPlainFunction).map(keyOf));
    const { declared } = this;
    const fresh = signatures.map(keyOf).filter((key) => !declared.has(key));
    this.left ??= roomLeft(this.editor);
    const { left } = this;
    const counts = (Object.entries({ ...wanted, types: fresh.length }) as [Total, number][]).filter(
      ([, count]) => count > 0,
    );
    if (counts.some(([total, count]) => count > left[total])) return false;
    for (const [total, count] of counts) left[total] -= count;
    for (const key of fresh) declared.add(key);
    return true;
  }

  /** Whether one function may have this signature and declare this many locals. */
  private allows({ params, results }: Signature, localCount: number): boolean {
    const { allowance } = this.editor;
    if (params.length > allowance.parameters || results.length > allowance.results) return false;
    return localCount <= localsAllowed(allowance, params.length);
  }

  /** For a new function and its type. */
  takeFunction(signature: Signature, localCount = 0): boolean {
    const wanted = { functions: 1, allParameters: signature.params.length, allLocals: localCount };
    return this.allows(signature, localCount) && this.take(wanted, [signature]);
  }

  /** Whether a function may declare this many more locals. */
  allowsMoreLocals(id: number, count: number): boolean {
    const { allowance } = this.editor;
    return (
      this.editor.body(id).locals.length + count <= localsAllowed(allowance, this.editor.signature(id).params.length)
    );
  }
}
