/** A proof is only as good as the prover. Its ops must do what the engine's do, and false rules must fail. */
import { constantBits } from '#src/analysis/shapes.js';
import { ALL_INTS, FLOATS, INTS, instancesOf, type Rule, rules } from '#src/combine/language/rule.js';
import { apply, subterms, type Term } from '#src/combine/language/terms.js';
import { RULES } from '#src/combine/rules/index.js';
import { type Instr, instr } from '#src/wasm/instr.js';
import type { Op } from '#src/wasm/ops.js';
import { I32, V128, VOID } from '#src/wasm/types.js';
import { Random } from '../fuzz/random.js';
import { Engine, wrapperOf } from '../support/engine.js';
import { ARITHMETIC, operandsFor } from '../support/samples.js';
import { Meaning } from './meaning.js';
import { prove } from './prove.js';
import { all, any, not, number, Script } from './script.js';
import { solve } from './solver.js';

const SAMPLES = { scalar: 40, large: 5 };
const PAGE = 0x10000;

const FALSE_RULES: Rule[] = [
  ...rules(INTS, {
    'loses a trap': ['x /u x => 1', 'x /s -1 => -x', 'x - (x /s y) * y => x %s y', 'load(p) & 0xff => load8_u(p)'],
    'adds a trap': 'x - x %s y => (x /s y) * y',
    wraps: [
      '(x * C) /u K => x * (C /u K) if C %u K == 0',
      'x - y <s 0 => x <s y',
      'load(p + C) => load(p, OFFSET + C)',
    ],
    'ignores a masked count': 'x << C << K => x << C + K',
    'takes any value for a boolean': 'sel(c, 1, 0) => wide(c)',
    'changes a bit that is read': 'x & C => x if USED & C == C',
  }),
  ...rules(FLOATS, {
    'keeps a NaN signalling': ['x * 1 => x', 'x * -1 => -x'],
    'frees the sign of a NaN': ['abs(x * x) => x * x', 'abs(x * y) => abs(x) * abs(y)'],
    'loses the sign of zero': ['q + 0 => q if quiet(q)', '0 - q => -q if quiet(q)'],
  }),
  ...rules(ALL_INTS.slice(2), {
    'reads a lane that is not there': 'extract_lane(splat(a), I) => extract_lane(splat(a), I + 1)',
  }),
  ...rules(FLOATS, { 'is false of the reals too': 'x / y / z => x / (y / z)' }, 'fast-math'),
];
const VACUOUS_RULE = rules(INTS, { vacuous: 'x + C => x if C == 1, C == 2' })[0];

const literal = (type: number, bits: bigint): Term => ({ kind: 'literal', type, bits: constantBits(type, bits) });

/** Whether the meaning of an instruction allows what the engine did, on every sample. */
function agreesWithEngine(what: Instr, engine: Engine, index: number, random: Random): boolean {
  const { op } = what;
  const { shape } = op;
  const [type = VOID] = op.signature.results;
  const immediate =
    op.immediate === 'v128'
      ? literal(V128, what.constant)
      : literal(I32, BigInt(op.width > 0 ? what.constant : what.lane));
  const script = new Script();
  const mismatches = Array.from({ length: shape.lanes > 1 || op.width > 0 ? SAMPLES.large : SAMPLES.scalar }, () => {
    const operands = operandsFor(op, random);
    if (op.width > 0) operands[0] = random.pick([8n, BigInt(PAGE - random.below(24)), -1n & 0xffffffffn]);
    const args = operands.map((bits, at) => literal(op.width > 0 && at === 0 ? I32 : op.signature.params[at], bits));
    const result = engine.call(index, operands);
    const meaning = new Meaning(script, shape);
    const term = { ...apply(op, type, args, op.immediate === 'none' ? undefined : immediate), isConstant: false };
    const width = meaning.widthOf(type);
    const { bits, loose = number(0, width) } = meaning.of(term);
    const start = Number(operands[0]) + Number(what.constant);
    const bytes = op.width > 0 ? [...engine.memory.subarray(start, start + op.width)] : [];
    const state = op.width > 0 ? meaning.memoryHolds(PAGE, start, bytes) : [];
    const written = (): bigint =>
      (BigInt(start) << 136n) |
      (BigInt(op.width) << 128n) |
      bytes.reduceRight((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
    const same = () =>
      `(= (bvor ${bits} ${loose}) (bvor ${number(type === VOID ? written() : result, width)} ${loose}))`;
    const claim = result === 'trap' ? any(meaning.traps) : all([not(any(meaning.traps)), same()]);
    return all([...state, not(claim)]);
  });
  return solve(script.asserting([any(mismatches)]), 'circuit', 10).kind === 'unsat';
}

function opsInRules(): Set<Op> {
  const instances = RULES.flatMap((rule) => rule.texts.flatMap((text) => instancesOf(rule, text)));
  const terms = instances.flatMap(({ pattern, replacement, conditions }) => [pattern, replacement, ...conditions]);
  return new Set(terms.flatMap(subterms).flatMap((term) => (term.kind === 'op' ? [term.op] : [])));
}

/** Gives the problems found. */
export function checkSelf(): string[] {
  const ops = opsInRules();
  const accesses = [...ops].filter((op) => op.width > 0).map((op) => instr(op, 0, 0, 5));
  const instructions = [...ARITHMETIC.filter(({ op }) => ops.has(op)), ...accesses];
  const engine = new Engine(instructions.map(wrapperOf));
  const random = new Random(1);
  const misread = instructions.filter((each, index) => !agreesWithEngine(each, engine, index, random));
  const accepted = FALSE_RULES.flatMap((rule) =>
    rule.texts.filter((text) => !prove(instancesOf(rule, text)[0])?.startsWith('wrong for')),
  );
  const isVacuous = prove(instancesOf(VACUOUS_RULE, VACUOUS_RULE.texts[0])[0])?.includes('never hold');
  return [
    ...misread.map(({ op }) => `its ${op.name} is not the engine's`),
    ...accepted.map((text) => `it finds no counterexample to ${text}`),
    ...(isVacuous ? [] : ['it accepts conditions that can never hold']),
  ];
}
