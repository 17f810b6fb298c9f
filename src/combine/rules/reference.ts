/**
 * The folds for references. Lower-case names are values and upper-case names are types, and `docs/folds.md` has the
 * other words. A `br_on_*` is a test and a cast in the IR, so these decide it too.
 */
export const REFERENCE_RULES: Readonly<Record<string, readonly string[]>> = {
  'a cast that the type decides is dropped': [
    'cast(x, T) => x if typed(x, T)',
    'nonNull(x) => x if typed(x, NON_NULL)',
  ],
  'a cast of null is null': ['cast(x, T) => null if is(x, NULL), is(x, T)'],
  'a cast that must fail is a trap': ['cast(x, T) => trap if isNot(x, T)', 'nonNull(x) => trap if is(x, NULL)'],
  'a repeated cast takes the earlier result': ['cast(x, T) => y if earlier(y, x, T)'],
  'a cast that only rules out null is a null check': [
    'cast(x, T) => nonNull(x) if typed(x, orNull(T)), isNot(null, T)',
  ],
  'a cast of what is not null says so': ['cast(x, T) => cast(x, notNull(T)) if nullable(T), is(x, NON_NULL)'],
  'a null check joins the cast before it': ['nonNull(cast(x, T)) => cast(x, notNull(T)) if alone'],
  'a check that passes is dropped where no type needs it': [
    'cast(x, T) => x if is(x, T), usable(x)',
    'nonNull(x) => x if is(x, NON_NULL), usable(x)',
  ],
  'a check that a later access or cast makes is dropped': [
    'cast(x, T) => x if checkedLater(x, T), usable(x)',
    'nonNull(x) => x if checkedLater(x, NON_NULL), usable(x)',
  ],
  'a known test is a constant': [
    'test(x, T) => 1 if is(x, T)',
    'test(x, T) => 0 if isNot(x, T)',
    'isNull(x) => 1 if is(x, NULL)',
    'isNull(x) => 0 if isNot(x, NULL)',
  ],
  'a test that only null decides is a test for null': [
    'test(x, T) => !isNull(x) if is(x, orNull(T)), isNot(null, T)',
    'test(x, T) => isNull(x) if isNot(x, notNull(T)), nullable(T)',
  ],
  'a comparison with null is a test for null': ['same(x, null) => isNull(x)', 'same(null, x) => isNull(x)'],
  'a known comparison of references is a constant': ['same(x, x) => 1', 'same(x, y) => 0 if disjoint(x, y)'],
  'an access to null is a trap': ['access(x) => trap if is(x, NULL)'],
  'a read that nothing uses is a null check': ['read(x) => nonNull(x) if unused'],
  'an i31 round trip keeps 31 bits': ['getU(i31(n)) => n << 1 >>u 1 if alone', 'getS(i31(n)) => n << 1 >>s 1 if alone'],
  'i31s are compared by their bits': ['same(i31(m), i31(n)) => !((m ^ n) << 1) if alone'],
  'an extern round trip is dropped': ['toAny(toExtern(x)) => x', 'toExtern(toAny(x)) => x'],
  'a conversion keeps null': [
    'isNull(toAny(x)) => isNull(x)',
    'isNull(toExtern(x)) => isNull(x)',
    'toAny(null) => null',
    'toExtern(null) => null',
  ],
  'a select of references with nothing to choose is dropped': [
    'sel(n, x, x) => x',
    'sel(1, x, y) => x',
    'sel(0, x, y) => y',
  ],
};
