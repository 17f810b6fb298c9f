/**
 * Checks the analyses' transfer functions, which work at any width, against every value that a fact allows.
 * Each check gives the first thing that is wrong, or undefined.
 */
import { inspect } from 'node:util';
import { INTEGER_OPERATIONS } from '#src/analysis/arithmetic.js';
import { DEMANDS, signExtension } from '#src/analysis/demanded.js';
import { both, either, type Fact, factFrom, implies, widen } from '#src/analysis/fact.js';
import { type Width, widthOf } from '#src/analysis/shapes.js';
import {
  assuming,
  cannotWrap,
  compare,
  extend,
  follows,
  RELATIONS,
  TRANSFERS,
  truncate,
} from '#src/analysis/transfer.js';

const valuesOf = ({ bits }: Width): bigint[] => Array.from({ length: 2 ** bits }, (_, value) => BigInt(value));
const signed = ({ bits }: Width, value: bigint): bigint => BigInt.asIntN(bits, value);

function allows({ width, zeros, ones, umin, umax, smin, smax }: Fact, bits: bigint): boolean {
  const value = bits & width.mask;
  const inRange = value >= umin && value <= umax && signed(width, value) >= smin && signed(width, value) <= smax;
  return inRange && (value & zeros) === 0n && (value & ones) === ones;
}

interface Case {
  fact: Fact;
  values: bigint[];
}

/** Every pattern of known bits, every unsigned range and every signed range. With `mixed`, every mix of the three. */
function casesAt(width: Width, mixed: boolean): Case[] {
  const values = valuesOf(width);
  const pairs = values.flatMap((a) => values.map((b) => [a, b]));
  const ranges = pairs.filter(([low, high]) => low <= high);
  const kinds = [
    pairs.filter(([zeros, ones]) => (zeros & ones) === 0n).map(([zeros, ones]) => ({ zeros, ones })),
    ranges.map(([umin, umax]) => ({ umin, umax })),
    ranges.map(([low, high]) => ({ smin: low - width.sign, smax: high - width.sign })),
  ];
  const givens = mixed
    ? kinds.reduce((a, b) => a.flatMap((one) => b.map((other) => ({ ...one, ...other }))))
    : kinds.flat();
  const cases = new Map<string, Case>();
  for (const given of givens) {
    const fact = factFrom(width, given);
    const loose = { ...factFrom(width, {}), ...given };
    if (values.some((value) => allows(loose, value) && !allows(fact, value)))
      throw new Error(`factFrom(${inspect(given)})`);
    cases.set(Object.values(fact).join(), { fact, values: values.filter((value) => allows(fact, value)) });
  }
  return [...cases.values()];
}

type Check = (a: Fact, b: Fact) => (x: bigint, y: bigint) => boolean;

function checksAt(width: Width): [string, Check][] {
  const results = (verb: string) => {
    const table = valuesOf(width).map((x) => valuesOf(width).map((y) => INTEGER_OPERATIONS[verb](width, x, y)));
    return (x: bigint, y: bigint) => table[Number(x)][Number(y)];
  };
  const checks: [string, Check][] = [];
  const add = <T>(name: string, claim: (a: Fact, b: Fact) => T, isTrue: (claim: T, x: bigint, y: bigint) => boolean) =>
    checks.push([name, (a, b) => isTrue.bind(undefined, claim(a, b))]);
  for (const [verb, transfer] of Object.entries(TRANSFERS)) {
    const run = results(verb);
    add(verb, transfer, (fact, x, y) => run(x, y) === undefined || allows(fact, run(x, y) as bigint));
  }
  for (const [verb, relation] of Object.entries(RELATIONS)) {
    const run = results(verb);
    add(
      verb,
      (a, b) => compare(relation, a, b),
      (answer, x, y) => answer !== !run(x, y),
    );
    add(
      `assuming ${verb}`,
      (a, b) => assuming(relation, a, b),
      (fact, x, y) => !run(x, y) || allows(fact, x),
    );
  }
  for (const verb of ['add', 'sub', 'mul', 'shl']) {
    for (const isSigned of [false, true]) {
      const read = (value: bigint): bigint => (isSigned ? signed(width, value) : value);
      const exact = (x: bigint, y: bigint) => INTEGER_OPERATIONS[verb](width, read(x), read(y)) as bigint;
      add(
        `cannotWrap ${verb}`,
        (a, b) => cannotWrap(verb, a, b, isSigned),
        (fits, x, y) => !fits || exact(x, y) === read(exact(x, y) & width.mask),
      );
    }
  }
  for (const merge of [either, widen]) add(merge.name, merge, (fact, x, y) => allows(fact, x) && allows(fact, y));
  add('both', both, (fact, x, y) => x !== y || allows(fact, x));
  add(
    'implies',
    (a, b) => implies(a, b) && b,
    (wide, x) => !wide || allows(wide, x),
  );
  const [narrow, wide] = [widthOf(width.bits - 1), widthOf(width.bits + 2)];
  add('truncate', (a) => truncate(a, narrow), allows);
  add('extend', (a) => extend(a, wide, false), allows);
  add(
    'extend signed',
    (a) => extend(a, wide, true),
    (fact, x) => allows(fact, signed(width, x)),
  );
  return checks;
}

/** Takes every `stride`th pair of facts. */
export function checkFacts(bits: number, mixed: boolean, stride = 1): string | undefined {
  const width = widthOf(bits);
  const cases = casesAt(width, mixed);
  for (const [name, check] of checksAt(width)) {
    for (let pair = 0; pair < cases.length ** 2; pair += stride) {
      const [a, b] = [cases[Math.floor(pair / cases.length)], cases[pair % cases.length]];
      const isTrue = check(a.fact, b.fact);
      if (!a.values.every((x) => b.values.every((y) => isTrue(x, y)))) return `${name} of ${inspect([a.fact, b.fact])}`;
    }
  }
  return undefined;
}

export function checkImplications(): string | undefined {
  const width = widthOf(2);
  const pairs = valuesOf(width).flatMap((x) => valuesOf(width).map((y) => [x, y]));
  for (const known in RELATIONS) {
    for (const asked in RELATIONS) {
      const answer = follows(RELATIONS[known], RELATIONS[asked]);
      const run = (verb: string, [x, y]: bigint[]) => INTEGER_OPERATIONS[verb](width, x, y);
      if (pairs.some((pair) => run(known, pair) && answer === !run(asked, pair))) return `${asked} from ${known}`;
    }
  }
  return undefined;
}

/** Changing the bits of both operands that are not demanded must leave the used bits of the result alone. */
export function checkDemands(): string | undefined {
  const width = widthOf(4);
  const values = valuesOf(width);
  const operations = { ...INTEGER_OPERATIONS, extend2_s: (_: Width, a: bigint) => BigInt.asIntN(2, a) };
  for (const [verb, demand] of Object.entries({ ...DEMANDS, extend2_s: signExtension(2) })) {
    for (const used of values) {
      for (const constant of [undefined, ...values]) {
        const [first, second] = [0, 1].map((position) => demand(used, width, position, constant));
        const seen = (x: bigint, y: bigint): bigint => operations[verb](width, x, y) & used;
        const differs = (x: bigint, y: bigint): boolean => seen(x, y) !== seen(x & first, constant ?? y & second);
        const seconds = constant === undefined ? values : [constant];
        if (values.some((x) => seconds.some((y) => differs(x, y)))) return `${verb} by ${constant} for bits ${used}`;
      }
    }
  }
  return undefined;
}
