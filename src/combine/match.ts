/** Fits a pattern to an instruction. */
import type { Bits } from '../wasm/instr.js';
import type { Instance } from './language/rule.js';
import { negate } from './language/spellings.js';
import { type Application, constantOf, isConstantTerm, type Term } from './language/terms.js';
import { fixedBits, type Node } from './tentative.js';

export interface Spelling {
  readonly instance: Instance;
  readonly pattern: Application;
}

export interface Match {
  readonly instance: Instance;
  /** By slot. */
  readonly values: (Node | undefined)[];
  readonly constants: (Bits | undefined)[];
  /** The slots of the values, as the input has them from left to right. */
  readonly order: number[];
  /** The instructions that the pattern's ops stand for, root first. */
  readonly covered: Node[];
}

const MAX_SLOTS = 12;
// Nearly every attempt fails, so attempts share these and only a success is copied.
const values: (Node | undefined)[] = new Array(MAX_SLOTS);
const constants: (Bits | undefined)[] = new Array(MAX_SLOTS);
let boundSlots = 0;

function bind<T>(bindings: T[], slot: number, found: T): boolean {
  if (boundSlots & (1 << slot)) return bindings[slot] === found;
  boundSlots |= 1 << slot;
  bindings[slot] = found;
  return true;
}

function fitsConstant(term: Term, bits: Bits): boolean {
  if (term.kind === 'literal') return term.bits === bits;
  return term.kind === 'constant' && bind(constants, term.slot, term.negated ? negate(bits) : bits);
}

/** A lane, a shuffle's mask, or an offset, which is the bits of an i32 wherever the address is one. */
function immediateOf({ op, instr }: Node): Bits {
  return op.immediate === 'lane' ? instr.lane : op.width > 0 ? Number(instr.constant) | 0 : instr.constant;
}

function fits(term: Term, node: Node): boolean {
  if (term.type !== node.type) return false;
  if (term.kind === 'value') return bind(values, term.slot, node);
  if (term.kind !== 'op') {
    const bits = fixedBits(node);
    return bits !== undefined && fitsConstant(term, bits);
  }
  if (term.op !== node.op) return false;
  for (let at = 0; at < term.args.length; at++) if (!fits(term.args[at], node.args[at])) return false;
  return !term.immediate || fitsConstant(term.immediate, immediateOf(node));
}

function describe(term: Term, node: Node, match: Match): Match {
  if (term.kind === 'value') match.order.push(term.slot);
  if (term.kind !== 'op') return match;
  match.covered.push(node);
  for (let at = 0; at < term.args.length; at++) describe(term.args[at], node.args[at], match);
  return match;
}

function constantsAgree({ derived, conditions }: Instance): boolean {
  for (let at = 0; at < derived.length; at++) {
    if (constantOf(derived[at].value, constants) !== constants[derived[at].variable.slot]) return false;
  }
  for (let at = 0; at < conditions.length; at++) {
    if (isConstantTerm(conditions[at]) && !constantOf(conditions[at], constants)) return false;
  }
  return true;
}

/** The match, if the pattern fits and the conditions on its constants hold. `used` is the result's demanded bits. */
export function matchOf({ instance, pattern }: Spelling, node: Node, used: Bits | undefined): Match | undefined {
  boundSlots = 0;
  if ((instance.used && used === undefined) || !fits(pattern, node)) return undefined;
  if (instance.used) constants[instance.used.slot] = used;
  if (!constantsAgree(instance)) return undefined;
  const slots = instance.variables.length;
  const match = {
    instance,
    values: values.slice(0, slots),
    constants: constants.slice(0, slots),
    order: [],
    covered: [],
  };
  return describe(pattern, node, match);
}
