/**
 * Counts the expressions that remain in optimized modules, and searches for shorter ones that give the same results on
 * sample inputs. What it prints are guesses, in order of the bytes they would save: `npm run prove` has the last word.
 *
 *   npm run mine -- optimized.wasm…
 */
import { readFileSync } from 'node:fs';
import { evaluate } from '#src/analysis/evaluate.js';
import { constantBits, isInteger, shapeOfType } from '#src/analysis/shapes.js';
import type { Func, Value } from '#src/ir/ir.js';
import { lift } from '#src/lift/lift.js';
import { decodeBody } from '#src/wasm/decode-code.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { featuresOf } from '#src/wasm/features.js';
import { type Bits, plain } from '#src/wasm/instr.js';
import { firstBodyIndex, functionType } from '#src/wasm/module.js';
import { O, OPS, type Op } from '#src/wasm/ops.js';
import { I32, I64, type ValType } from '#src/wasm/types.js';
import { signedSize } from '#src/wasm/writer.js';
import { Random } from '../test/fuzz/random.js';
import { sample } from '../test/support/samples.js';
import { refuseHeldOut } from './held-out.js';

const MAX_DEPTH = 3;
const SHAPES_SEARCHED = 400;
const SHAPES_LISTED = 60;
const SAMPLES = 300;

type Tree = { type: ValType } & ({ op: Op; args: Tree[] } | { bits: Bits } | { leaf: number });

const isPureInteger = (op: Op): boolean =>
  op.effects === 0 &&
  Boolean(op.shape) &&
  op.signature.params.length > 0 &&
  [...op.signature.params, ...op.signature.results].every(isInteger);
const SEARCHED_OPS = OPS.filter((op) => isPureInteger(op) && !op.feature);

function treeOf(value: Value, depth: number, leaves: Value[], isRoot = true): Tree {
  const { op, type, args } = value;
  if (value.isConstant) return { type, bits: value.instr.constant };
  if (depth > 0 && (isRoot || value.users.length === 1) && isInteger(type) && (op === O.select || isPureInteger(op))) {
    return { type, op, args: args.map((arg) => treeOf(arg, depth - 1, leaves, false)) };
  }
  if (!leaves.includes(value)) leaves.push(value);
  return { type, leaf: leaves.indexOf(value) };
}

const partsIn = (tree: Tree): Tree[] => ('op' in tree ? [tree, ...tree.args.flatMap(partsIn)] : [tree]);

function show(tree: Tree, withConstants = true): string {
  if ('op' in tree) return `${tree.op.name}(${tree.args.map((arg) => show(arg, withConstants)).join(', ')})`;
  return 'leaf' in tree ? `x${tree.leaf}` : withConstants ? `${tree.bits}` : 'C';
}

function sizeOf(tree: Tree): number {
  if ('op' in tree) return tree.args.reduce((sum, arg) => sum + sizeOf(arg), tree.op.size);
  return 'bits' in tree ? 1 + signedSize(tree.bits) : 2;
}

function run(tree: Tree, inputs: Bits[]): Bits {
  if (!('op' in tree)) return 'bits' in tree ? tree.bits : inputs[tree.leaf];
  return evaluate(
    plain(tree.op),
    tree.args.map((arg) => run(arg, inputs)),
  ) as Bits;
}

/** The tree's own constants, their neighbours, and what they make in pairs. */
function constantsNear(tree: Tree, type: ValType): Tree[] {
  const own = [0n, ...partsIn(tree).flatMap((part) => ('bits' in part ? [BigInt(part.bits)] : []))];
  const paired = own.flatMap((a) =>
    own.flatMap((b) => [a + b, a - b, a & b, a | b, a ^ b, a * b, a << (b & 63n), a >> (b & 63n)]),
  );
  const near = [
    ...paired,
    ...own.flatMap((a) => [a + 1n, a - 1n, ~a, BigInt(a.toString(2).length - 1), 1n << (a & 63n)]),
  ];
  return [...new Set(near.map((bits) => constantBits(type, bits)))].map((bits) => ({ type, bits }));
}

/** Tries one op over the tree's own parts and nearby constants, alone and under one more op that takes one operand. */
function shorterThan(tree: Tree): Tree | undefined {
  const random = new Random(1);
  const parts = partsIn(tree)
    .slice(1)
    .filter((part) => !('bits' in part));
  const leaves = parts.filter((part) => 'leaf' in part);
  const pools = new Map([I32, I64].map((type) => [type, constantsNear(tree, type)]));
  const rows = Array.from({ length: SAMPLES }, () => {
    const inputs: Bits[] = [];
    for (const { leaf, type } of leaves) {
      const edge = random.pick(pools.get(type));
      inputs[leaf] = random.percent(50) ? edge.bits : constantBits(type, sample(random, shapeOfType(type)));
    }
    return { inputs, result: run(tree, inputs) };
  });
  const over = (operands: Tree[], seconds: (type: ValType) => Tree[]): Tree[] =>
    SEARCHED_OPS.flatMap((op) => {
      const { params, results } = op.signature;
      const firsts = operands.filter(({ type }) => type === params[0]);
      const lists =
        params.length === 1 ? firsts.map((a) => [a]) : firsts.flatMap((a) => seconds(params[1]).map((b) => [a, b]));
      return lists.map((args) => ({ type: results[0], op, args })).filter((each) => sizeOf(each) < sizeOf(tree));
    });
  const single = over(parts, (type) => [...parts.filter((part) => part.type === type), ...pools.get(type)]);
  return [...parts, ...single, ...over(single, () => [])]
    .filter((each) => each.type === tree.type && rows.every(({ inputs, result }) => run(each, inputs) === result))
    .sort((a, b) => sizeOf(a) - sizeOf(b))[0];
}

function* functionsOf(paths: string[]): Generator<Func> {
  for (const module of paths.map((path) => decodeModule(readFileSync(path)))) {
    const features = featuresOf(module);
    for (const [at, bytes] of module.bodies.entries()) {
      const [body, signature] = [decodeBody(bytes), functionType(module, firstBodyIndex(module) + at)];
      yield lift(body, signature, module, features);
    }
  }
}

const paths = process.argv.slice(2);
refuseHeldOut(paths);

/** By shape: how often it occurs, and the first tree that has it. */
const shapes = new Map<string, { tree: Tree; count: number }>();
for (const func of functionsOf(paths)) {
  for (const value of func.blocks.flatMap((block) => block.instructions())) {
    const trees = Array.from({ length: MAX_DEPTH - 1 }, (_, at) => treeOf(value, at + 2, []));
    for (const [shape, tree] of new Map(trees.map((each) => [show(each, false), each]))) {
      if (partsIn(tree).filter((part) => 'op' in part).length < 2) continue;
      shapes.set(shape, { tree: shapes.get(shape)?.tree ?? tree, count: (shapes.get(shape)?.count ?? 0) + 1 });
    }
  }
}

const commonest = [...shapes.values()].sort((a, b) => b.count - a.count).slice(0, SHAPES_SEARCHED);
console.log('The commonest shapes, each with an example:');
for (const { tree, count } of commonest.slice(0, SHAPES_LISTED))
  console.log(`${String(count).padStart(7)}  ${show(tree)}`);

const finds = commonest.flatMap(({ tree, count }) => {
  const shorter = shorterThan(tree);
  return shorter
    ? [{ bytes: count * (sizeOf(tree) - sizeOf(shorter)), text: `${show(tree)} => ${show(shorter)}` }]
    : [];
});
console.log('\nShorter forms, by the bytes they would save if they hold for the whole shape:');
for (const { bytes, text } of finds.sort((a, b) => b.bytes - a.bytes))
  console.log(`${String(bytes).padStart(7)}  ${text}`);
