/** A whole generated program: its declarations, its functions, and the calls that the host makes. */
import { encodeBody } from '#src/wasm/encode-code.js';
import { encodeModule } from '#src/wasm/encode-module.js';
import type { Instr } from '#src/wasm/instr.js';
import { functionType, type Module } from '#src/wasm/module.js';
import { F32, F64, isRef, type ValType } from '#src/wasm/types.js';
import type { Call } from '../../support/behaviour.js';
import { Random } from '../random.js';
import { flatten } from '../tree.js';
import { type GeneratedBody, generateBodies } from './bodies.js';
import { EDGE_FLOATS } from './constants.js';
import { declareFunctions } from './declare-functions.js';
import { declareState } from './declare-state.js';
import { declareTypes } from './hierarchy.js';
import { generateIdioms } from './idioms.js';
import { simplest } from './initializers.js';
import { World } from './world.js';

export interface Program {
  /** Everything but the bodies. */
  module: Module;
  functions: GeneratedBody[];
  calls: Call[];
  /** The shortest code that gives a value of this type. */
  simplest: (type: ValType) => Instr[];
}

function callsOf({ random, module, constants }: World): Call[] {
  const argument = (type: ValType): Call['args'][number] => {
    if (isRef(type)) return random.pick([null, 'a', 'b', 7, 1.5]);
    return type === F32 || type === F64 ? random.pick(EDGE_FLOATS) : constants.of(type);
  };
  const exported = module.exports.filter((each) => each.kind === 'func');
  return Array.from({ length: 6 }, () => exported)
    .flat()
    .map(({ name, index }) => ({ name, args: functionType(module, index).params.map(argument) }));
}

/** `size` is about how many constructs the program has. */
export function generateProgram(seed: number, size: number): Program {
  const world = new World(new Random(seed));
  declareTypes(world);
  declareFunctions(world);
  declareState(world);
  const functions = generateBodies(world, size);
  const calls = callsOf(world);
  if (world.random.percent(35)) {
    functions.push(...generateIdioms(world));
    calls.push(...world.random.list(4, 4, () => ({ name: 'idioms', args: [world.random.below(8)] })));
  }
  return { module: world.module, functions, calls, simplest: (type) => simplest(world, type) };
}

export function encodeProgram({ module, functions }: Program): Uint8Array {
  const bodies = functions.map(({ locals, outermost, code }) => encodeBody({ locals, code: flatten(code, outermost) }));
  return encodeModule({ ...module, bodies });
}
