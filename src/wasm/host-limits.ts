/** Limits past which some host refuses a module. The output keeps each one that the input keeps. */
import { readInstr, readLocals } from './decode-code.js';
import { firstBodyIndex, functionType, type Module } from './module.js';
import { O, OPS } from './ops.js';
import { Reader } from './reader.js';
import { F32, F64, I64, type ValType } from './types.js';

const COSMWASM = 'cosmwasm-vm, `WasmLimits` in config.rs';
const WASMI = 'Wasmi, `EnforcedLimits::strict`';
const WEB = 'the WebAssembly JavaScript Interface, "Implementation-defined Limits"';
const V8 = 'V8, wasm-limits.h';

/** For each measure: what it counts, and its limits with their sources, the lowest first. */
const HOST_LIMITS = {
  declaredLocals: { counts: 'locals in a function', limits: [[100, COSMWASM]] },
  allLocals: { counts: 'locals in all', limits: [[10_000, COSMWASM]] },
  frame: { counts: 'parameters and locals in a function', limits: [[50_000, WEB]] },
  functionBytes: { counts: 'bytes in a function', limits: [[7_654_321, WEB]] },
  tableTargets: { counts: 'targets in a br_table', limits: [[65_520, V8]] },
  functions: {
    counts: 'functions',
    limits: [
      [20_000, COSMWASM],
      [1_000_000, WEB],
    ],
  },
  dataSegments: {
    counts: 'data segments',
    limits: [
      [1000, WASMI],
      [100_000, WEB],
    ],
  },
  floats: { counts: 'uses of floats', limits: [[0, 'Soroban, and CosmWasm before 1.5']] },
  longs: { counts: 'uses of i64', limits: [[0, "wasm2js, after wasm-opt's --i64-to-i32-lowering"]] },
} as const satisfies Record<string, { counts: string; limits: readonly (readonly [most: number, source: string])[] }>;

type Measure = keyof typeof HOST_LIMITS;
/** The most that a module may have of each. */
export type Allowance = Readonly<Record<Measure, number>>;

const MEASURES = Object.keys(HOST_LIMITS) as Measure[];
const IS_FLOAT = OPS.map(({ name }) => /f(32|64)/.test(name));
const IS_LONG = OPS.map(({ name }) => name.includes('i64'));

function byMeasure(make: (measure: Measure) => number): Record<Measure, number> {
  return Object.fromEntries(MEASURES.map((measure) => [measure, make(measure)])) as Record<Measure, number>;
}

export const UNLIMITED: Allowance = byMeasure(() => Infinity);

function measure(module: Module): Record<Measure, number> {
  const found = { ...byMeasure(() => 0), functions: module.bodies.length, dataSegments: module.data.length };
  const countTypes = (types: readonly ValType[]): void => {
    found.floats += Number(types.includes(F32) || types.includes(F64));
    found.longs += Number(types.includes(I64));
  };
  for (const { params, results, fields } of module.types)
    countTypes([...params, ...results, ...fields.map(({ type }) => type)]);
  countTypes(module.globals.map(({ type }) => type));
  countTypes([...module.memories, ...module.tables].map(({ addressType }) => addressType));
  module.bodies.forEach((body, at) => {
    const reader = new Reader(body);
    const declared = readLocals(reader);
    const locals = declared.length;
    countTypes(declared);
    found.declaredLocals = Math.max(found.declaredLocals, locals);
    found.allLocals += locals;
    found.frame = Math.max(found.frame, locals + functionType(module, firstBodyIndex(module) + at).params.length);
    found.functionBytes = Math.max(found.functionBytes, body.length);
    while (!reader.done) {
      const { op, list } = readInstr(reader);
      if (IS_FLOAT[op.id]) found.floats++;
      if (IS_LONG[op.id]) found.longs++;
      if (op === O.brTable) found.tableTargets = Math.max(found.tableTargets, list.length);
    }
  });
  return found;
}

/** The lowest limits that the module keeps, among the hosts' and the user's own for data segments. */
export function allowanceOf(module: Module, maxDataSegments = Infinity): Allowance {
  const found = measure(module);
  return byMeasure((each) => {
    const limits: number[] = HOST_LIMITS[each].limits.map(([most]) => most);
    if (each === 'dataSegments') limits.push(maxDataSegments);
    return Math.min(...limits.filter((most) => found[each] <= most));
  });
}

/** Says which limit the module passes, if any. */
export function limitPassed(module: Module, allowance: Allowance): string | undefined {
  const found = measure(module);
  const passed = MEASURES.find((each) => found[each] > allowance[each]);
  return passed && `it has more than ${allowance[passed]} ${HOST_LIMITS[passed].counts}, which some hosts refuse`;
}

/** How many locals a function with these many parameters may declare. */
export function localsAllowed({ declaredLocals, frame }: Allowance, paramCount: number): number {
  return Math.min(declaredLocals, frame - paramCount);
}
