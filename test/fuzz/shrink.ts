/** Cuts a failing program down, one change at a time, keeping each change after which it still fails. */
import type { Program } from './generate/program.js';
import { descendants, isTree, named, type Part, type Tree } from './tree.js';

type Fails = () => Promise<boolean>;

const MOST_HOISTS = 8;

function size(parts: Part[]): number {
  return parts.reduce((sum, part) => sum + (isTree(part) ? size(part.parts) : 1), 0);
}

/** Shorter code of the same type: the simplest values, or a tree from inside. */
function replacements(tree: Tree, { simplest }: Program): Part[][] {
  const plain = tree.results.flatMap(simplest);
  const hoisted = descendants(tree).flatMap((inner): Part[][] => {
    if (inner.parts.length === 0) return [];
    if (`${inner.results}` === `${tree.results}`) return [[inner]];
    return [[inner, ...inner.results.map(() => named('drop')), ...plain]];
  });
  const shorter = [plain, ...hoisted].filter((parts) => size(parts) < size(tree.parts));
  return shorter.slice(0, MOST_HOISTS);
}

async function shrinkTree(tree: Tree, program: Program, fails: Fails): Promise<void> {
  const original = tree.parts;
  for (const parts of replacements(tree, program)) {
    tree.parts = parts;
    if (await fails()) break;
    tree.parts = original;
  }
  for (const child of tree.parts.filter(isTree)) await shrinkTree(child, program, fails);
}

async function shrinkList<T>(list: T[], fails: Fails): Promise<void> {
  for (let at = list.length - 1; at >= 0; at--) {
    const removed = list.splice(at, 1);
    if (!(await fails())) list.splice(at, 0, ...removed);
  }
}

/** Changes `program` in place. `fails` is asked about it as it then stands, and must say no if it is not valid. */
export async function shrink(program: Program, fails: Fails): Promise<void> {
  const total = (): number => size(program.functions.map(({ code }) => code));
  for (let before = Number.POSITIVE_INFINITY; total() < before; ) {
    before = total();
    await shrinkList(program.calls, fails);
    const { data, elements, exports } = program.module;
    for (const list of [data, elements, exports]) await shrinkList<unknown>(list, fails);
    for (const { code } of program.functions.toReversed()) await shrinkTree(code, program, fails);
  }
}
