/** Words that rules may use where a shape has no such instruction. A pattern matches every spelling given. */
export const IDIOMS: Readonly<Record<string, readonly string[]>> = {
  neg: ['0 - x'],
  not: ['x ^ -1'],
  abs: [
    'sel(x <s 0, -x, x)',
    'sel(x >s 0, x, -x)',
    '(x ^ x >>s N - 1) - (x >>s N - 1)',
    'x + (x >>s N - 1) ^ x >>s N - 1',
  ],
  min_s: ['sel(x <s y, x, y)', 'sel(x <=s y, x, y)'],
  min_u: ['sel(x <u y, x, y)', 'sel(x <=u y, x, y)'],
  max_s: ['sel(x >s y, x, y)', 'sel(x >=s y, x, y)'],
  max_u: ['sel(x >u y, x, y)', 'sel(x >=u y, x, y)'],
  sub_sat_u: ['sel(x >u y, x - y, 0)', 'sel(x >=u y, x - y, 0)'],
  add_sat_u: ['sel(x + y <u x, -1, x + y)'],
  lowHalf: ['x & -1 >>u N /u 2', 'zext(wrap(x))'],
  pow2: ['popcnt(x) == 1'],
  bool: ['x <=u 1'],
};

/** Short names for casts. */
export const CASTS: Readonly<Record<string, string>> = {
  wrap: 'i32.wrap_i64',
  zext: 'i64.extend_i32_u',
  sext: 'i64.extend_i32_s',
  promote: 'f64.promote_f32',
  demote: 'f32.demote_f64',
};
