/** An effect as the outside sees it, so that two ways of writing one effect come out alike. */
import { Effect } from '../../wasm/effects.js';
import { type Instr, instr } from '../../wasm/instr.js';
import { O, type Op, op } from '../../wasm/ops.js';
import { signatureOf } from '../../wasm/signature.js';
import { I64, refType, type Signature, V128 } from '../../wasm/types.js';
import { nameOf } from '../change.js';
import { K, STATE, type Term } from '../terms/term.js';
import type { Terms } from '../terms/terms.js';
import type { World } from './evaluator.js';
import type { Machine } from './machine.js';
import {
  access,
  declarerName,
  fieldNumber,
  laneShape,
  notNull,
  openImport,
  packed,
  requireElement,
} from './meanings.js';

/** Stands for every plain store. */
const STORE = op('i32.store');
const [CALL_INDIRECT, CALL_REF, ARRAY_SET] = ['call_indirect', 'call_ref', 'array.set'].map(op);

export interface Action {
  op: Op;
  /** Its immediates, with names in the place of indices. */
  first: number;
  second: number;
  args: readonly Term[];
}

function store(machine: Machine, each: Instr, [base, whole]: readonly Term[]): Action {
  const { terms } = machine;
  const { width } = each.op;
  const [address, first] = access(machine, base, each);
  let value = whole;
  if (value.type === V128 && width < 16) {
    value = terms.opaque(op(`${laneShape(width)}.extract_lane${width < 4 ? '_u' : ''}`), each.lane, value);
  }
  if (value.type === I64 && width < 8) value = terms.wrap(value);
  return { op: STORE, first, second: 0, args: [address, width < 4 ? terms.lowBits(value, 8 * width) : value] };
}

function callThroughTable(machine: Machine, { index, second }: Instr, args: readonly Term[]): Action | undefined {
  const { terms, side, setting } = machine;
  const { before, known } = terms.change;
  const slot = setting.facts.find(args[args.length - 1]);
  const slots = known.constantTables.get(nameOf(side, 'table', second));
  if (!slots || !slot.isConstant) return undefined;
  const callee = slots.get(Number(BigInt.asUintN(slot.width, slot.value)));
  // A call that may fail stays an effect of its own, so that no other trap can stand in for it.
  if (callee === undefined) return undefined;
  const type = terms.types.of(before, refType(before.declarations.functions[callee], false));
  if (!terms.types.isWithin(type, terms.types.of(side, refType(index, false)))) return undefined;
  return { op: O.call, first: nameOf(before, 'func', callee), second: 0, args: args.slice(0, -1) };
}

/** It also requires what the instruction needs in order not to trap, as far as the other side may rely on that. */
export function actionOf(machine: Machine, each: Instr, args: readonly Term[]): Action {
  const { terms, side, setting } = machine;
  const { op, index, second } = each;
  if (op.width > 0 && op.feature !== 'threads') return store(machine, each, args);
  if (op.width > 0)
    return {
      op,
      first: nameOf(side, 'memory', index),
      second: 0,
      args: [...args, terms.constant(I64, BigInt(each.constant))],
    };
  if (op === CALL_REF) {
    const callee = setting.facts.find(notNull(machine, args[args.length - 1]));
    const name =
      callee.kind === K.function
        ? callee.number
        : terms.change.known.openImports.find((func) => openImport(terms, func) === callee);
    if (name !== undefined) return { op: O.call, first: name, second: 0, args: args.slice(0, -1) };
    return { op, first: 0, second: 0, args };
  }
  if (op === O.structSet || op === ARRAY_SET) {
    const value = packed(terms, side.declarations.types[index].fields[second], args[args.length - 1]);
    if (op === ARRAY_SET) requireElement(machine, args[0], args[1]);
    else notNull(machine, args[0]);
    const first = op === ARRAY_SET ? declarerName(terms, nameOf(side, 'type', index), 0) : fieldNumber(machine, each);
    return { op, first, second: 0, args: args.with(-1, value) };
  }
  if (op.feature === 'gc') {
    notNull(machine, args[0]);
    if (op.secondSpace === 'type') notNull(machine, args[2]);
  }
  const direct = op === CALL_INDIRECT ? callThroughTable(machine, each, args) : undefined;
  const first = op.space ? nameOf(side, op.space, index) : index;
  return direct ?? { op, first, second: op.secondSpace ? nameOf(side, op.secondSpace, second) : second, args };
}

/** What the earlier side's action gives. */
export function resultsOf(terms: Terms, action: Action, each: Instr): Term[] {
  const { op, first } = action;
  if (op === STORE) return [];
  const { before } = terms.change;
  const { results } = signatureOf(op === O.call ? instr(O.call, first) : each, before.declarations) as Signature;
  return results.map((declared) => {
    const type = terms.types.of(before, declared);
    if (op.width > 0 && op.width < (type === I64 ? 8 : 4)) return terms.lowBits(terms.unknown(type), 8 * op.width);
    return terms.unknown(type);
  });
}

export function worldAfter(
  terms: Terms,
  world: World,
  { op, first, args }: Action,
  resolve: (term: Term) => Term,
): World {
  const [memory, globals, heap] = world;
  if (op === STORE) return [terms.make(K.stored, STATE, first, memory, args[0], args[1]), globals, heap];
  if (op === O.structSet)
    return [memory, globals, terms.make(K.fieldSet, STATE, first, heap, resolve(args[0]), resolve(args[1]))];
  const after = (state: Term, write: number): Term => (op.effects & write ? terms.unique(K.symbol, STATE) : state);
  if (op.feature === 'gc')
    return [memory, globals, terms.make(K.elementSet, STATE, 0, heap, after(heap, Effect.writesHeap))];
  return [after(memory, Effect.writesMemory), after(globals, Effect.writesGlobal), after(heap, Effect.writesHeap)];
}
