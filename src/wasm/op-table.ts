/**
 * Every instruction of Wasm 3.0, threads, legacy exceptions and wide arithmetic, said once.
 *
 * A row is `opcode names | signature | traits`. Several names take consecutive opcodes, and `-` skips one.
 * In a signature, `addr` is the index type of the memory or table, and `*` means that the immediates or the stack
 * decide. Traits are an immediate kind, effects, and a feature that replaces the group's. `ops.ts` reads the rows.
 */
import type { Feature } from './types.js';

export interface OpGroup {
  prefix: number;
  feature?: Feature;
  rows: string[];
}

function named(prefix: string, names: string): string {
  return names.replace(/[^\s-]+/g, (name) => `${prefix}.${name}`);
}

const INT_COMPARES = 'eq ne lt_s lt_u gt_s gt_u le_s le_u ge_s ge_u';
const FLOAT_COMPARES = 'eq ne lt gt le ge';

function intArithmetic(type: string, first: number): string[] {
  return [
    `${first} ${named(type, 'clz ctz popcnt')} | ${type} > ${type}`,
    `${first + 3} ${named(type, 'add sub mul - - - - and or xor shl shr_s shr_u rotl rotr')} | ${type} ${type} > ${type}`,
    `${first + 6} ${named(type, 'div_s div_u rem_s rem_u')} | ${type} ${type} > ${type} | traps`,
  ];
}

function floatArithmetic(type: string, first: number): string[] {
  return [
    `${first} ${named(type, 'abs neg ceil floor trunc nearest sqrt')} | ${type} > ${type}`,
    `${first + 7} ${named(type, 'add sub mul div min max copysign')} | ${type} ${type} > ${type}`,
  ];
}

const core: string[] = [
  '0x00 unreachable | > | traps ends',
  '0x01 nop | >',
  '0x02 block loop if | * | blocktype opens',
  '0x05 else | * | control',
  '0x06 try | * | blocktype opens legacy-exceptions',
  '0x07 catch | * | tag control legacy-exceptions',
  '0x08 throw | * | tag throws ends tags',
  '0x09 rethrow | > | label throws ends legacy-exceptions',
  '0x0a throw_ref | * | traps throws ends exnref',
  '0x0b end | * | control',
  '0x0c br | * | label branches ends',
  '0x0d br_if | * | label branches',
  '0x0e br_table | * | labels branches ends',
  '0x0f return | * | ends',
  '0x10 call | * | func calls',
  '0x11 call_indirect | * | type-table calls',
  '0x12 return_call | * | func calls ends tail-call',
  '0x13 return_call_indirect | * | type-table calls ends tail-call',
  '0x14 call_ref | * | type calls function-references',
  '0x15 return_call_ref | * | type calls ends function-references',
  '0x18 delegate | * | label control legacy-exceptions',
  '0x19 catch_all | * | control legacy-exceptions',
  '0x1a drop select | *',
  '0x1c select_typed | * | valtypes reference-types',
  '0x1f try_table | * | catches opens exnref',
  '0x20 local.get local.set local.tee | * | local',
  '0x23 global.get | * | global reads-global',
  '0x24 global.set | * | global writes-global',
  '0x25 table.get | * | table reads-heap traps reference-types',
  '0x26 table.set | * | table writes-heap traps reference-types',
  `0x28 ${named('i32', 'load - - - load8_s load8_u load16_s load16_u')} | addr > i32 | memarg loads`,
  '0x29 i64.load | addr > i64 | memarg loads',
  '0x2a f32.load | addr > f32 | memarg loads',
  '0x2b f64.load | addr > f64 | memarg loads',
  `0x30 ${named('i64', 'load8_s load8_u load16_s load16_u load32_s load32_u')} | addr > i64 | memarg loads`,
  `0x36 ${named('i32', 'store - - - store8 store16')} | addr i32 > | memarg stores`,
  `0x37 ${named('i64', 'store - - - - store8 store16 store32')} | addr i64 > | memarg stores`,
  '0x38 f32.store | addr f32 > | memarg stores',
  '0x39 f64.store | addr f64 > | memarg stores',
  '0x3f memory.size | > addr | memory reads-memory',
  '0x40 memory.grow | addr > addr | memory reads-memory writes-memory',
  '0x41 i32.const | > i32 | i32',
  '0x42 i64.const | > i64 | i64',
  '0x43 f32.const | > f32 | f32',
  '0x44 f64.const | > f64 | f64',
  '0x45 i32.eqz | i32 > i32',
  `0x46 ${named('i32', INT_COMPARES)} | i32 i32 > i32`,
  '0x50 i64.eqz | i64 > i32',
  `0x51 ${named('i64', INT_COMPARES)} | i64 i64 > i32`,
  `0x5b ${named('f32', FLOAT_COMPARES)} | f32 f32 > i32`,
  `0x61 ${named('f64', FLOAT_COMPARES)} | f64 f64 > i32`,
  ...intArithmetic('i32', 0x67),
  ...intArithmetic('i64', 0x79),
  ...floatArithmetic('f32', 0x8b),
  ...floatArithmetic('f64', 0x99),
  '0xa7 i32.wrap_i64 | i64 > i32',
  '0xa8 i32.trunc_f32_s i32.trunc_f32_u | f32 > i32 | traps',
  '0xaa i32.trunc_f64_s i32.trunc_f64_u | f64 > i32 | traps',
  '0xac i64.extend_i32_s i64.extend_i32_u | i32 > i64',
  '0xae i64.trunc_f32_s i64.trunc_f32_u | f32 > i64 | traps',
  '0xb0 i64.trunc_f64_s i64.trunc_f64_u | f64 > i64 | traps',
  '0xb2 f32.convert_i32_s f32.convert_i32_u | i32 > f32',
  '0xb4 f32.convert_i64_s f32.convert_i64_u | i64 > f32',
  '0xb6 f32.demote_f64 | f64 > f32',
  '0xb7 f64.convert_i32_s f64.convert_i32_u | i32 > f64',
  '0xb9 f64.convert_i64_s f64.convert_i64_u | i64 > f64',
  '0xbb f64.promote_f32 | f32 > f64',
  '0xbc i32.reinterpret_f32 | f32 > i32',
  '0xbd i64.reinterpret_f64 | f64 > i64',
  '0xbe f32.reinterpret_i32 | i32 > f32',
  '0xbf f64.reinterpret_i64 | i64 > f64',
  '0xc0 i32.extend8_s i32.extend16_s | i32 > i32 | sign-ext',
  '0xc2 i64.extend8_s i64.extend16_s i64.extend32_s | i64 > i64 | sign-ext',
  '0xd0 ref.null | * | heaptype reference-types',
  '0xd1 ref.is_null | ref > i32 | reference-types',
  '0xd2 ref.func | * | func reference-types',
  '0xd3 ref.eq | ref ref > i32 | gc',
  '0xd4 ref.as_non_null | ref > ref | traps function-references',
  '0xd5 br_on_null br_on_non_null | * | label branches function-references',
];

const gc: string[] = [
  '0 struct.new | * | type allocates',
  '1 struct.new_default | > ref | type allocates',
  '2 struct.get struct.get_s struct.get_u | ref > field | type-number reads-heap traps',
  '5 struct.set | ref field > | type-number writes-heap traps',
  '6 array.new | field i32 > ref | type allocates traps',
  '7 array.new_default | i32 > ref | type allocates traps',
  '8 array.new_fixed | * | type-number allocates',
  '9 array.new_data | i32 i32 > ref | type-data reads-heap allocates traps',
  '10 array.new_elem | i32 i32 > ref | type-elem reads-heap allocates traps',
  '11 array.get array.get_s array.get_u | ref i32 > field | type reads-heap traps',
  '14 array.set | ref i32 field > | type writes-heap traps',
  '15 array.len | ref > i32 | traps',
  '16 array.fill | ref i32 field i32 > | type writes-heap traps',
  '17 array.copy | ref i32 ref i32 i32 > | type-type reads-heap writes-heap traps',
  '18 array.init_data | ref i32 i32 i32 > | type-data reads-heap writes-heap traps',
  '19 array.init_elem | ref i32 i32 i32 > | type-elem reads-heap writes-heap traps',
  '20 ref.test ref.test_null | ref > i32 | heaptype',
  '22 ref.cast ref.cast_null | ref > ref | heaptype traps',
  '24 br_on_cast br_on_cast_fail | * | cast branches',
  '26 any.convert_extern extern.convert_any | ref > ref',
  '28 ref.i31 | i32 > ref',
  '29 i31.get_s i31.get_u | ref > i32 | traps',
];

const misc: string[] = [
  '0 i32.trunc_sat_f32_s i32.trunc_sat_f32_u | f32 > i32',
  '2 i32.trunc_sat_f64_s i32.trunc_sat_f64_u | f64 > i32',
  '4 i64.trunc_sat_f32_s i64.trunc_sat_f32_u | f32 > i64',
  '6 i64.trunc_sat_f64_s i64.trunc_sat_f64_u | f64 > i64',
  '8 memory.init | * | data-memory reads-heap stores bulk-memory',
  '9 data.drop | > | data writes-heap bulk-memory',
  '10 memory.copy | * | memory-memory loads stores bulk-memory-opt',
  '11 memory.fill | addr i32 addr > | memory stores bulk-memory-opt',
  '12 table.init | * | elem-table reads-heap writes-heap traps bulk-memory',
  '13 elem.drop | > | elem writes-heap bulk-memory',
  '14 table.copy | * | table-table reads-heap writes-heap traps bulk-memory',
  '15 table.grow | * | table reads-heap writes-heap reference-types',
  '16 table.size | > addr | table reads-heap reference-types',
  '17 table.fill | * | table writes-heap traps reference-types',
];

/** A 128-bit number is two operands or results, with the low half first. */
const wideArithmetic: string[] = [
  '19 i64.add128 i64.sub128 | i64 i64 i64 i64 > i64 i64 | several-results',
  '21 i64.mul_wide_s i64.mul_wide_u | i64 i64 > i64 i64 | several-results',
];

const unary = (first: number, names: string): string => `${first} ${names} | v128 > v128`;
const binary = (first: number, names: string): string => `${first} ${names} | v128 v128 > v128`;

/** The integer lane shapes lay out their common instructions alike. */
function intLanes(shape: string, first: number): string[] {
  return [
    unary(first, named(shape, 'abs neg')),
    `${first + 3} ${named(shape, 'all_true bitmask')} | v128 > i32`,
    `${first + 11} ${named(shape, 'shl shr_s shr_u')} | v128 i32 > v128`,
    binary(first + 14, named(shape, 'add - - sub')),
  ];
}

const extensions = (to: string, verb: string, from: string): string =>
  named(to, `${verb}_low_${from}_s ${verb}_high_${from}_s ${verb}_low_${from}_u ${verb}_high_${from}_u`);

const simd: string[] = [
  `0 ${named('v128', 'load load8x8_s load8x8_u load16x4_s load16x4_u load32x2_s load32x2_u')} | addr > v128 | memarg loads`,
  `7 ${named('v128', 'load8_splat load16_splat load32_splat load64_splat')} | addr > v128 | memarg loads`,
  '11 v128.store | addr v128 > | memarg stores',
  '12 v128.const | > v128 | v128',
  '13 i8x16.shuffle | v128 v128 > v128 | v128',
  binary(14, 'i8x16.swizzle'),
  '15 i8x16.splat i16x8.splat i32x4.splat | i32 > v128',
  '18 i64x2.splat | i64 > v128',
  '19 f32x4.splat | f32 > v128',
  '20 f64x2.splat | f64 > v128',
  '21 i8x16.extract_lane_s i8x16.extract_lane_u | v128 > i32 | lane',
  '24 i16x8.extract_lane_s i16x8.extract_lane_u - i32x4.extract_lane | v128 > i32 | lane',
  '23 i8x16.replace_lane - - i16x8.replace_lane - i32x4.replace_lane | v128 i32 > v128 | lane',
  '29 i64x2.extract_lane | v128 > i64 | lane',
  '30 i64x2.replace_lane | v128 i64 > v128 | lane',
  '31 f32x4.extract_lane | v128 > f32 | lane',
  '32 f32x4.replace_lane | v128 f32 > v128 | lane',
  '33 f64x2.extract_lane | v128 > f64 | lane',
  '34 f64x2.replace_lane | v128 f64 > v128 | lane',
  binary(35, ['i8x16', 'i16x8', 'i32x4'].map((shape) => named(shape, INT_COMPARES)).join(' ')),
  binary(65, ['f32x4', 'f64x2'].map((shape) => named(shape, FLOAT_COMPARES)).join(' ')),
  unary(77, 'v128.not'),
  binary(78, named('v128', 'and andnot or xor')),
  '82 v128.bitselect | v128 v128 v128 > v128',
  '83 v128.any_true | v128 > i32',
  `84 ${named('v128', 'load8_lane load16_lane load32_lane load64_lane')} | addr v128 > v128 | memarg-lane loads`,
  `88 ${named('v128', 'store8_lane store16_lane store32_lane store64_lane')} | addr v128 > | memarg-lane stores`,
  '92 v128.load32_zero v128.load64_zero | addr > v128 | memarg loads',
  unary(94, 'f32x4.demote_f64x2_zero f64x2.promote_low_f32x4 - - i8x16.popcnt'),
  ...intLanes('i8x16', 96),
  binary(101, named('i8x16', 'narrow_i16x8_s narrow_i16x8_u')),
  unary(103, named('f32x4', 'ceil floor trunc nearest')),
  binary(111, named('i8x16', 'add_sat_s add_sat_u - sub_sat_s sub_sat_u - - min_s min_u max_s max_u - avgr_u')),
  unary(116, named('f64x2', 'ceil floor - - - - trunc')),
  unary(124, named('i16x8', 'extadd_pairwise_i8x16_s extadd_pairwise_i8x16_u')),
  unary(126, named('i32x4', 'extadd_pairwise_i16x8_s extadd_pairwise_i16x8_u')),
  ...intLanes('i16x8', 128),
  binary(130, named('i16x8', 'q15mulr_sat_s - - narrow_i32x4_s narrow_i32x4_u')),
  unary(135, extensions('i16x8', 'extend', 'i8x16')),
  binary(143, named('i16x8', 'add_sat_s add_sat_u - sub_sat_s sub_sat_u - mul min_s min_u max_s max_u - avgr_u')),
  unary(148, 'f64x2.nearest'),
  binary(156, extensions('i16x8', 'extmul', 'i8x16')),
  ...intLanes('i32x4', 160),
  unary(167, extensions('i32x4', 'extend', 'i16x8')),
  binary(181, named('i32x4', 'mul min_s min_u max_s max_u dot_i16x8_s')),
  binary(188, extensions('i32x4', 'extmul', 'i16x8')),
  ...intLanes('i64x2', 192),
  unary(199, extensions('i64x2', 'extend', 'i32x4')),
  binary(213, named('i64x2', 'mul eq ne lt_s gt_s le_s ge_s')),
  binary(220, extensions('i64x2', 'extmul', 'i32x4')),
  unary(224, named('f32x4', 'abs neg - sqrt')),
  binary(228, named('f32x4', 'add sub mul div min max pmin pmax')),
  unary(236, named('f64x2', 'abs neg - sqrt')),
  binary(240, named('f64x2', 'add sub mul div min max pmin pmax')),
  unary(248, 'i32x4.trunc_sat_f32x4_s i32x4.trunc_sat_f32x4_u f32x4.convert_i32x4_s f32x4.convert_i32x4_u'),
  unary(252, named('i32x4', 'trunc_sat_f64x2_s_zero trunc_sat_f64x2_u_zero')),
  unary(254, named('f64x2', 'convert_low_i32x4_s convert_low_i32x4_u')),
];

const relaxedSimd: string[] = [
  binary(256, 'i8x16.relaxed_swizzle'),
  unary(257, named('i32x4', 'relaxed_trunc_f32x4_s relaxed_trunc_f32x4_u')),
  unary(259, named('i32x4', 'relaxed_trunc_f64x2_s_zero relaxed_trunc_f64x2_u_zero')),
  '261 f32x4.relaxed_madd f32x4.relaxed_nmadd f64x2.relaxed_madd f64x2.relaxed_nmadd | v128 v128 v128 > v128',
  '265 i8x16.relaxed_laneselect i16x8.relaxed_laneselect | v128 v128 v128 > v128',
  '267 i32x4.relaxed_laneselect i64x2.relaxed_laneselect | v128 v128 v128 > v128',
  binary(269, 'f32x4.relaxed_min f32x4.relaxed_max f64x2.relaxed_min f64x2.relaxed_max'),
  binary(273, named('i16x8', 'relaxed_q15mulr_s relaxed_dot_i8x16_i7x16_s')),
  '275 i32x4.relaxed_dot_i8x16_i7x16_add_s | v128 v128 v128 > v128',
];

/** Each kind of atomic access comes in these seven widths. */
function atomicWidths(first: number, name: (bits: string) => string, signature: string): string[] {
  return ['i32:', 'i64:', 'i32:8', 'i32:16', 'i64:8', 'i64:16', 'i64:32'].map((form, position) => {
    const [type, bits] = form.split(':');
    return `${first + position} ${type}.atomic.${name(bits)} | ${signature.replaceAll('T', type)} | memarg atomic`;
  });
}

const threads: string[] = [
  '0 memory.atomic.notify | addr i32 > i32 | memarg atomic',
  '1 memory.atomic.wait32 | addr i32 i64 > i32 | memarg atomic',
  '2 memory.atomic.wait64 | addr i64 i64 > i32 | memarg atomic',
  '3 atomic.fence | > | zero atomic',
  ...atomicWidths(0x10, (bits) => `load${bits && `${bits}_u`}`, 'addr > T'),
  ...atomicWidths(0x17, (bits) => `store${bits}`, 'addr T >'),
  ...['add', 'sub', 'and', 'or', 'xor', 'xchg', 'cmpxchg'].flatMap((verb, position) =>
    atomicWidths(
      0x1e + 7 * position,
      (bits) => `rmw${bits}.${verb}${bits && '_u'}`,
      verb === 'cmpxchg' ? 'addr T T > T' : 'addr T > T',
    ),
  ),
];

export const OP_GROUPS: readonly OpGroup[] = [
  { prefix: 0, rows: core },
  { prefix: 0xfb, feature: 'gc', rows: gc },
  { prefix: 0xfc, feature: 'nontrapping-float-to-int', rows: misc },
  { prefix: 0xfc, feature: 'wide-arithmetic', rows: wideArithmetic },
  { prefix: 0xfd, feature: 'simd', rows: simd },
  { prefix: 0xfd, feature: 'relaxed-simd', rows: relaxedSimd },
  { prefix: 0xfe, feature: 'threads', rows: threads },
];

/** What an initializer or the offset of a segment may hold. */
export const CONSTANT_INSTRUCTIONS: readonly string[] = [
  'end global.get f32.const f64.const v128.const any.convert_extern extern.convert_any',
  named('i32', 'const add sub mul'),
  named('i64', 'const add sub mul'),
  named('ref', 'null func i31'),
  named('struct', 'new new_default'),
  named('array', 'new new_default new_fixed'),
].flatMap((names) => names.split(' '));
