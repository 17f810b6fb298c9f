/** Casts between integer widths. */
import { each, I64_ONLY, INTS, type Rule, rules } from '../language/rule.js';

const RING = '+ - * & | ^';
const EXTENSIONS = 'zext:u sext:s';

export const cast: Rule[] = [
  ...rules(I64_ONLY, {
    'wrap undoes an extension': each('zext sext', (ext) => `wrap(${ext}(a)) => a`),
    'wrap ignores the high half': [
      'wrap(extend32_s(x)) => wrap(x)',
      each('| ^ + -', (op) => `wrap(x ${op} y) => wrap(x) if wrap(y) == 0`),
    ],
    'wrap moves into arithmetic': each(RING, (op) => `wrap(x ${op} y) -> wrap(x) ${op} wrap(y)`),
    'wraps move out of arithmetic': each(RING, (op) => `wrap(x) ${op} wrap(y) => wrap(x ${op} y)`),
    'wrap moves into a left shift': 'wrap(x << y) -> wrap(x) << wrap(y) if y <u 32',
    'wrap moves into a right shift': [
      'wrap(x >>u y) -> wrap(x) >>u wrap(y) if y <u 32, x <=u 0xffffffff',
      each('>>s >>u', (op) => `wrap(x ${op} y) -> wrap(x) >>s wrap(y) if y <u 32, x + 0x80000000 <=u 0xffffffff`),
    ],
    'wrap moves into a sign extension': each('8 16', (n) => `wrap(extend${n}_s(x)) -> extend${n}_s(wrap(x))`),
    'a count of an extension is narrow': [
      'wrap(clz(zext(a))) + C => clz(a) + (C + 32)',
      'popcnt(zext(a)) => zext(popcnt(a))',
      'wrap(popcnt(zext(a))) => popcnt(a)',
      each('zext sext', (ext) => `wrap(ctz(${ext}(a))) => ctz(a) if a != 0`),
    ],
    'right shifts merge across a wrap': [
      'wrap(x >>u C) >>u K => wrap(x >>u C + zext(K)) if K <u 32, C >=u 32, C <u 64 - zext(K)',
      'wrap(x >>u C) >>u K => wrap(x >>u C + zext(K)) if K <u 32, C <u 64 - zext(K), USED & ~(-1 >>u K) == 0',
    ],
    'a wide rotate of a narrow value is narrow': [
      'wrap(zext(a) << C | zext(a) >>u 32 - C) => rotl(a, wrap(C)) if C <=u 32',
      'wrap(zext(a) << zext(n) | zext(a) >>u zext(32 - n)) => rotl(a, n) if n <=u 32',
      'wrap(zext(a) >>u zext(n) | zext(a) << zext(32 - n)) => rotr(a, n) if n <=u 32',
    ],
    'an extension undoes a wrap that lost nothing': [
      'zext(wrap(x)) => x if x <=u 0xffffffff',
      'sext(wrap(x)) => x if x + 0x80000000 <=u 0xffffffff',
      each('zext sext', (ext) => `${ext}(wrap(x)) => x if USED >>u 32 == 0`),
    ],
    'a low-half mask is two casts': 'x & 0xffffffff => zext(wrap(x))',
    'sext of a wrap is one instruction': 'sext(wrap(x)) => extend32_s(x)',
    'sext of the high half is a signed shift': 'sext(wrap(x >>u 32)) => x >>s 32',
    'a shift pair is two casts': ['x << 32 >>s 32 => sext(wrap(x))', 'x << 32 >>u 32 => zext(wrap(x))'],
    'an extension moves into logic': each('zext sext', (ext) =>
      each('& | ^', (op) => `${ext}(a ${op} b) -> ${ext}(a) ${op} ${ext}(b)`),
    ),
    'a masked wrap widens': [
      'zext(wrap(x) & C) => x & zext(C)',
      'sext(wrap(x) & C) => x & zext(C) if C >=s 0',
      each('zext sext', (ext) => `${ext}(wrap(x) >>u C & M) => x >>u zext(C) & zext(M & -1 >>u C) if C - 1 <u 31`),
    ],
    'zext moves into arithmetic that cannot wrap': each(
      '+ - *',
      (op) => `zext(a ${op} b) -> zext(a) ${op} zext(b) if fitsU(a ${op} b)`,
    ),
    'sext moves into arithmetic that cannot wrap': each(
      '+ - *',
      (op) => `sext(a ${op} b) -> sext(a) ${op} sext(b) if fitsS(a ${op} b)`,
    ),
    'an extension moves into a right shift': each(
      EXTENSIONS,
      (ext, sign) => `${ext}(a >>${sign} C) -> ${ext}(a) >>${sign} zext(C) if C <u 32`,
    ),
    'extensions move out of logic': each('zext sext', (ext) =>
      each('& | ^', (op) => `${ext}(a) ${op} ${ext}(b) -> ${ext}(a ${op} b)`),
    ),
    'a constant joins a narrow operand': [
      'zext(a) & C -> zext(a & wrap(C))',
      each('| ^', (op) => `zext(a) ${op} C -> zext(a ${op} wrap(C)) if C <=u 0xffffffff`),
    ],
    'extensions move out of a sum that cannot wrap': each(EXTENSIONS, (ext, sign) =>
      each('+ -', (op) => `${ext}(a) ${op} ${ext}(b) => ${ext}(a ${op} b) if fits${sign.toUpperCase()}(a ${op} b)`),
    ),
    'constants meet across an extension': [
      'zext(a + C) + K -> zext(a) + (zext(C) + K) if fitsU(a + C)',
      'zext(a + C) + K -> zext(a) + (K - zext(-C)) if a >=u -C',
      'sext(a + C) + K -> sext(a) + (sext(C) + K) if fitsS(a + C)',
    ],
    'an extension of a sign extension is one': [
      each('8 16', (n) => `sext(extend${n}_s(wrap(x))) => extend${n}_s(x)`),
      'extend32_s(zext(a)) => sext(a)',
    ],
    'a sign test is a shift': 'zext(x <s 0) => x >>u 63',
    'a comparison of extensions is narrow': [
      each('zext sext', (ext) => [`!${ext}(a) => !a`, each('== !=', (op) => `${ext}(a) ${op} ${ext}(b) => a ${op} b`)]),
      each('< <=', (op) => [
        each('s u', (sign) => `zext(a) ${op}${sign} zext(b) => a ${op}u b`),
        each('s u', (sign) => `sext(a) ${op}${sign} sext(b) => a ${op}${sign} b`),
      ]),
    ],
    'a comparison of an extension with a constant is narrow': [
      each('== != <u <=u >u >=u', (op) => `zext(a) ${op} C => a ${op} wrap(C) if C == zext(wrap(C))`),
      each('< <= > >=', (op) => `zext(a) ${op}s C => a ${op}u wrap(C) if C == zext(wrap(C))`),
      each('== != <u <=u >u >=u <s <=s >s >=s', (op) => `sext(a) ${op} C => a ${op} wrap(C) if C == sext(wrap(C))`),
    ],
    'a test of extended sign bits is narrow': '!(sext(a) & C) -> !(a & (wrap(C) | MIN)) if C >>u 32 != 0',
    'a comparison of small values is narrow': [
      '!x -> !wrap(x) if x <=u 0xffffffff',
      each('== != <u <=u', (op) => `x ${op} y -> wrap(x) ${op} wrap(y) if x <=u 0xffffffff, y <=u 0xffffffff`),
      each('< <=', (op) => `x ${op}s y -> wrap(x) ${op}u wrap(y) if x <=u 0xffffffff, y <=u 0xffffffff`),
    ],
    'a comparison of small values needs no wrap': [
      '!wrap(x) => !x if x <=u 0xffffffff',
      each('== != <u <=u >u >=u', (op) => `wrap(x) ${op} C => x ${op} zext(C) if x <=u 0xffffffff`),
    ],
  }),
  ...rules(INTS, {
    'a shift pair is a sign extension': each('8 16 32', (n) => `x << N - ${n} >>s N - ${n} => extend${n}_s(x)`),
    'a bias and its removal is a sign extension': each(
      '8:0xff:0x80 16:0xffff:0x8000 32:0xffffffff:0x80000000',
      (n, mask, sign) => [
        `(x & ${mask} ^ ${sign}) + -${sign} => extend${n}_s(x)`,
        `(x ^ ${sign}) + -${sign} => extend${n}_s(x) if x <=u ${mask}`,
      ],
    ),
    'a value with enough sign bits needs no extension': each(
      '8:0x7f 16:0x7fff 32:0x7fffffff',
      (n, most) => `extend${n}_s(x) => x if x <=s ${most}, x >=s ~${most}`,
    ),
    'an unread sign extension is dropped': each('8 16 32', (n) => `extend${n}_s(x) => x if USED >>u ${n} == 0`),
    'a sign extension of the top bits is a signed shift': each(
      '8 16 32',
      (n) => `extend${n}_s(x >>u N - ${n}) => x >>s N - ${n}`,
    ),
  }),
];
