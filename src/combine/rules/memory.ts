/** Loads and stores. An access keeps its place and, unless a rule gives another, its `OFFSET`. */
import { each, FLOATS, I64_ONLY, INT_LANES, INTS, type Rule, rules, type Texts } from '../language/rule.js';

const SCALARS = [...INTS, ...FLOATS];
const NARROW = '8:0xff 16:0xffff 32:0xffffffff';
const LOADS = 'load load8_u load8_s load16_u load16_s load32_u load32_s';
const STORES = 'store store8 store16 store32';

/** Reading fewer bytes could lose a trap, unless `proof` rules that out. */
function narrowLoads(proof: (bytes: string) => string): Texts {
  return [
    each(NARROW, (n, mask) => [
      `load(p) & ${mask} => load${n}_u(p)${proof('N /u 8')}`,
      `extend${n}_s(load(p)) => load${n}_s(p)${proof('N /u 8')}`,
    ]),
    `load16_u(p) & 0xff => load8_u(p)${proof('2')}`,
    `wrap(i64.load(p)) => i32.load(p)${proof('8')}`,
  ];
}

export const memory: Rule[] = [
  ...rules(I64_ONLY, {
    'a load absorbs an extension': [
      each('zext:u sext:s', (ext, s) => [
        `${ext}(i32.load(p)) => load32_${s}(p)`,
        each('8 16', (n) => `${ext}(i32.load${n}_${s}(p)) => load${n}_${s}(p)`),
      ]),
      each('8 16', (n) => `sext(i32.load${n}_u(p)) => load${n}_u(p)`),
    ],
    'a load absorbs a wrap': each('u s', (s) => [
      `wrap(load32_${s}(p)) => i32.load(p)`,
      each('8 16', (n) => `wrap(load${n}_${s}(p)) => i32.load${n}_${s}(p)`),
    ]),
    'a store absorbs a change of width': [
      'i32.store(p, wrap(x)) => store32(p, x)',
      each('8 16', (n) => `i32.store${n}(p, wrap(x)) => store${n}(p, x)`),
      each('zext sext', (ext) => [
        `store32(p, ${ext}(a)) => i32.store(p, a)`,
        each('8 16', (n) => `store${n}(p, ${ext}(a)) => i32.store${n}(p, a)`),
      ]),
    ],
  }),
  ...rules(INTS, {
    'a load absorbs a change of sign': each(NARROW, (n, mask) => [
      `extend${n}_s(load${n}_u(p)) => load${n}_s(p)`,
      `load${n}_s(p) & ${mask} => load${n}_u(p)`,
      `load${n}_u(p) << N - ${n} >>s N - ${n} => load${n}_s(p)`,
    ]),
    'a stored constant sheds its unstored bits': each(
      '8 16 32',
      (n) => `store${n}(p, C) => store${n}(p, C << N - ${n} >>s N - ${n})`,
    ),
    'a load in bounds reads only what is used': narrowLoads((bytes) => ` if inBounds(p, ${bytes})`),
  }),
  ...rules(INTS, { 'a load that returns reads only what is used': narrowLoads(() => '') }, 'traps-never-happen'),
  ...rules(FLOATS, {
    'an access absorbs a reinterpret': [
      'float(load(p)) => load(p)',
      'bits(load(p)) => load(p)',
      'f32.store(p, float(a)) => i32.store(p, a)',
      'f64.store(p, float(a)) => i64.store(p, a)',
      'i32.store(p, bits(x)) => f32.store(p, x)',
      'i64.store(p, bits(x)) => f64.store(p, x)',
    ],
    'a stored float constant is written as its bits': [
      'f32.store(p, C) => i32.store(p, bits(C))',
      'f64.store(p, C) => i64.store(p, bits(C))',
      'i32.store(p, C) => f32.store(p, float(C))',
      'i64.store(p, C) => f64.store(p, float(C))',
    ],
  }),
  ...rules([...SCALARS, INT_LANES[0]], {
    'an add that cannot wrap is an offset': each('+: |:p&C==0,', (op, disjoint) => {
      const conditions = `if C >s 0, fitsU(OFFSET + C), ${disjoint} fitsU(p + C)`;
      return [
        each(LOADS, (load) => `${load}(p ${op} C) => ${load}(p, OFFSET + C) ${conditions}`),
        each(STORES, (store) => `${store}(p ${op} C, x) => ${store}(p, x, OFFSET + C) ${conditions}`),
      ];
    }),
  }),
];
