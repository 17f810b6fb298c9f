/** The specification names its instructions by a system. This reads the classes of an op from it, once, for the op table. */
import { SHAPES, type Shape } from './shapes.js';

/** The examples are for `i32x4.extmul_high_i16x8_s`. */
export interface OpClasses {
  /** How it reads its bits: `i32x4`. Undefined for ops that are not numeric, or that have several results. */
  readonly shape: Shape | undefined;
  /** A vector op that has no lanes of its own, such as `v128.and`. Its `shape` is `i64x2`. */
  readonly isShapeless: boolean;
  /** What it does, which is the same at every shape: `extmul_high_i16x8_s`. */
  readonly verb: string;
  /** What it does, whatever its sign and widths: `extmul`. Every atomic access has the stem `atomic`. */
  readonly stem: string;
  /** The other words of the verb: `high`. */
  readonly modifiers: readonly string[];
  /** Undefined if it has no signed and unsigned forms. */
  readonly isSigned: boolean | undefined;
  /** The shape of its operands, if it converts from another: `i16x8`. */
  readonly source: Shape | undefined;
  /** How many bits of each operand or lane it takes, if that is not its own width: 16. Otherwise 0. */
  readonly sourceBits: number;
  /** The same for GC ops that take the same operands: `struct.get` for `struct.get_s`. Any other op is alone in its own. */
  readonly family: string;
}

export function classesOf(name: string, isGc: boolean, resultCount: number): OpClasses {
  const [prefix, ...rest] = name.split('.');
  const shape = resultCount > 1 ? undefined : prefix === 'v128' ? SHAPES.i64x2 : SHAPES[prefix];
  const verb = shape ? rest.join('.') : name;
  const [first, ...words] = verb.split('_');
  const source = words.map((word) => SHAPES[word]).find(Boolean);
  const sign = words.findLast((word) => word === 's' || word === 'u');
  return {
    shape,
    isShapeless: prefix === 'v128',
    verb: interned(verb),
    stem: interned(shape ? first.replace(/[^a-z].*/, '') : verb),
    modifiers: words.filter((word) => word !== sign && !SHAPES[word]),
    isSigned: sign && sign === 's',
    source,
    sourceBits: source?.bits ?? Number(/^extend(\d+)/.exec(verb)?.[1] ?? 0),
    family: interned(isGc ? name.replace(/_([su]|null|data|elem)$/, '') : name),
  };
}

/** V8 keeps one copy of each property key, and so compares two of them without reading their characters. */
function interned(text: string): string {
  return Object.keys({ [text]: true })[0];
}

/** The bytes that a load, a store or an atomic op accesses. */
export function accessWidth(name: string): number {
  const sized = /(?:load|store|rmw|wait)(\d+)(?:x(\d+))?/.exec(name);
  if (sized) return (Number(sized[1]) * Number(sized[2] ?? 1)) / 8;
  return Number(/^[ifv](\d+)/.exec(name)?.[1] ?? 32) / 8;
}
