/**
 * Makes a copy of the built optimizer with every bug planted behind a switch, so that one process can try them all.
 * A pattern that no longer matches its file fails here, with the file and the pattern.
 */
import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import MagicString from 'magic-string';
import { parseAst } from 'rollup/parseAst';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
/** A pass that has lost a guard may never end. It is stopped once it has gone past the guard so often. */
const MOST_PASSES = 20_000;

/** Replaces one piece of text in a built file. The new text may call `damage(program)`. */
export interface Patch {
  /** Under `dist/`, without the extension. */
  file: string;
  right: string;
  wrong: string;
  damage?: (program) => unknown;
}

/** A condition that keeps a pass from doing something. */
export interface Guard {
  file: string;
  text: string;
}

class Switchboard {
  active: Patch | Guard | undefined;
  /** The guards that have held something back since this was cleared. */
  readonly fired = new Set<Guard>();
  readonly places: (Patch | Guard)[] = [];
  private passes = 0;

  choose(place: Patch | Guard | undefined): void {
    [this.active, this.passes] = [place, 0];
  }

  isOn(id: number): boolean {
    return this.places[id] === this.active;
  }

  damage(program) {
    return (this.active as Patch).damage(program) ?? program;
  }

  /** `open` is the value with which the condition holds nothing back. */
  guard(id: number, open: boolean, value: unknown): unknown {
    if (Boolean(value) === open) return value;
    this.fired.add(this.places[id] as Guard);
    if (!this.isOn(id)) return value;
    if (++this.passes > MOST_PASSES) throw new Error('the pass does not end');
    return open;
  }
}

function* nodesIn(node, parent = undefined) {
  yield [node, parent];
  for (const child of Object.values(node).flat()) if (typeof child?.type === 'string') yield* nodesIn(child, node);
}

const WHOLE_EXPRESSION =
  /^(Logical|Binary|Call|Conditional|Unary|Assignment|Object|Array|New)Expression$|^TemplateLiteral$/;

/** Text that goes before an expression, and opens a parenthesis that closes after it. */
interface Wrapper {
  start: number;
  end: number;
  opening: string;
}

/** Or why the patch does not apply. */
function wrapperOf(source: string, tree, { file, right, wrong }: Patch, id: number): Wrapper | string {
  const count = source.split(right).length - 1;
  if (count !== 1) return `${file} has "${right}" ${count} times`;
  const from = source.indexOf(right);
  const holds = ([node]): boolean =>
    WHOLE_EXPRESSION.test(node.type) && node.start <= from && node.end >= from + right.length;
  const [node] = [...nodesIn(tree)].findLast(holds) ?? [];
  if (!node) return `in ${file}, "${right}" is not within one expression`;
  const changed = source.slice(node.start, from) + wrong + source.slice(from + right.length, node.end);
  const opening = `(planted.isOn(${id}) ? (${changed.replaceAll('damage(', 'planted.damage(')}) : `;
  return { start: node.start, end: node.end, opening };
}

const operandsOf = (node, operator: string) =>
  node.type === 'LogicalExpression' && node.operator === operator
    ? [node.left, node.right].flatMap((each) => operandsOf(each, operator))
    : [node];

/** Each reason for an early `return` or `continue`, and each part of a conjunction. */
function guardsIn(tree): [node, open: boolean][] {
  return [...nodesIn(tree)].flatMap(([node, parent]) => {
    if (node.type === 'IfStatement' && /^(Return|Continue)Statement$/.test(node.consequent.type))
      return operandsOf(node.test, '||').map((each) => [each, false]);
    const isConjunction = node.operator === '&&' && parent.operator !== '&&';
    return isConjunction ? operandsOf(node, '&&').map((each) => [each, true]) : [];
  });
}

/** `guarded` lists the files whose guards can be switched off. */
export async function plant(patches: readonly Patch[], guarded: readonly string[]) {
  const switchboard = new Switchboard();
  const guards: Guard[] = [];
  const misfits: string[] = [];
  const folder = mkdtempSync(join(tmpdir(), 'wasmfold-planted-'));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  for (const name of ['dist', 'package.json']) cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  symlinkSync(realpathSync(join(ROOT, 'node_modules')), join(folder, 'node_modules'), 'junction');
  for (const file of new Set([...patches.map((each) => each.file), ...guarded])) {
    const path = join(folder, 'dist', `${file}.js`);
    const source = readFileSync(path, 'utf8');
    const [tree, edited] = [parseAst(source), new MagicString(source)];
    const wrappers: Wrapper[] = [];
    for (const patch of patches.filter((each) => each.file === file)) {
      const wrapper = wrapperOf(source, tree, patch, switchboard.places.push(patch) - 1);
      if (typeof wrapper === 'string') misfits.push(wrapper);
      else wrappers.push(wrapper);
    }
    for (const [{ start, end }, open] of guarded.includes(file) ? guardsIn(tree) : []) {
      const guard = { file, text: source.slice(start, end) };
      guards.push(guard);
      wrappers.push({ start, end, opening: `planted.guard(${switchboard.places.push(guard) - 1}, ${open}, ` });
    }
    for (const { start, end, opening } of wrappers.sort((a, b) => a.start - b.start || b.end - a.end))
      edited.appendRight(start, opening).appendLeft(end, ')');
    writeFileSync(path, edited.toString());
  }
  if (misfits.length > 0) throw new Error(misfits.join('\n'));
  Object.assign(globalThis, { planted: switchboard });
  const { optimizeWith } = await import(pathToFileURL(join(folder, 'dist/src/optimize.js')).href);
  return {
    guards,
    fired: switchboard.fired,
    /** Optimizes with one bug switched on, or with none. The input must be small enough to stay on this thread. */
    optimize(bug: Patch | Guard | undefined, input: Uint8Array, options: object) {
      switchboard.choose(bug);
      return optimizeWith(input, { jobs: 1, ...options });
    },
  };
}
