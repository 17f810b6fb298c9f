/** The abstract values of the points-to analysis. Each stands for a set of values that the JavaScript can have. */

export interface Place {
  script: { name: string; text: string };
  offset: number;
  /** The work that was done on its behalf. */
  steps?: number;
}

/** Any primitive, and any object that has escaped or that other code made. */
export interface Opaque {
  kind: 'opaque';
}

/** A primitive, as the property key that it would be. */
export interface Text {
  kind: 'text';
  /** The whole key, or if it is not exact, how the key starts. */
  text: string;
  isExact: boolean;
  isNumber: boolean;
  /** How many concatenations made it. A loop could otherwise make new strings for ever. */
  depth: number;
}

export interface ExportedFunction {
  kind: 'export';
  name: string;
  /** It has no parameter that could hold an object. */
  takesOnlyNumbers?: boolean;
}

/** Goes along with whatever is made from the name of a module's file: its URL, the response and the bytes. */
export interface ModuleSource {
  kind: 'source';
  module: number;
}

/** Only a property holds one. */
export interface Accessor {
  kind: 'accessor';
  get?: Cell;
  set?: Cell;
}

export interface Call {
  receiver: Cell;
  args: Cell[];
  /** What any argument after `args` can be. */
  rest?: Cell;
  result: Cell;
  isNew?: boolean;
}

export interface Escape {
  /** `argument` is a call of code that is not analysed, and `outside` is code of the user's or of a third party. */
  to: 'argument' | 'platform' | 'outside';
  /** Completes "the exports …". */
  reason: string;
  /** The property in which the value left, if it left as part of another. */
  within?: string;
}

export type Visit = (value: Value, key: string) => void;

/** All the objects that one expression makes in one context. */
export class JsObject {
  readonly kind = 'object';
  readonly fields = new Map<string, Cell>();
  readonly fieldWatchers: ((name: string, cell: Cell) => void)[] = [];
  /** What was stored under a key that is not known. */
  readonly anyField = new Cell();
  readonly prototypes = new Cell();
  escapedTo: Escape['to'] | undefined;
  /** It is part of the language, the platform or WebAssembly, and stays itself whoever else holds it. */
  isBuiltIn = false;
  /** Iteration gives its elements, and runs no code of the program's. */
  isList = false;
  /** For an array literal without a spread: its elements. */
  items?: Cell[];
  /** For a promise: what it can be fulfilled with. */
  fulfilled?: Cell;
  invoke?: (call: Call) => void;
  onRead?: (key: Text, visit: Visit) => void;
  /** Takes the place of storing the value. */
  onWrite?: (key: Text, value: Cell) => void;
  onList?: () => void;
  onEscape?: (how: Escape) => void;
}

export type Value = Opaque | Text | ExportedFunction | ModuleSource | Accessor | JsObject;

export interface Watcher {
  visit(value: Value): void;
  /** How many of the cell's values it has seen. */
  seen: number;
  place: Place;
  depth: number;
}

/** What a variable, a property or an expression can hold. It only grows. */
export class Cell {
  readonly values: Value[] = [];
  watchers: Watcher[] | undefined;
  isQueued = false;
  isConstant = false;
  /** It is never `undefined`, which a cell has no value for. */
  isSurelyFunction = false;
  /** Other texts then add nothing. */
  hasAnyText = false;
  objectCount = 0;
  textCount = 0;
  numberCount = 0;
}

export const UNKNOWN: Opaque = { kind: 'opaque' };
/** Comes from a script or a package that is not analysed, which unlike the platform may load a module by itself. */
export const FOREIGN: Opaque = { kind: 'opaque' };
/** The property `exports` of an unknown object, which could be an instance that other code made. */
export const UNKNOWN_EXPORTS: Opaque = { kind: 'opaque' };
/** What a computed name gives. A call of it, unlike that of an unknown function, cannot get at its receiver. */
export const SOME_EXPORT: ExportedFunction = { kind: 'export', name: '' };
export const ANY_TEXT: Text = { kind: 'text', text: '', isExact: false, isNumber: false, depth: 0 };
export const ANY_NUMBER: Text = { ...ANY_TEXT, isNumber: true };

/** All symbols share one key. */
export const SYMBOL_KEY = '@@symbol';
/** The field for what was stored under a number that is not known. */
export const ANY_INDEX = '@@index';

export const isNumeric = (name: string): boolean => String(Number(name)) === name;

export function mayName(key: Text, name: string): boolean {
  if (name === ANY_INDEX) return key.isExact ? isNumeric(key.text) : /^(?:$|[-\dNI])/.test(key.text);
  if (key.isExact) return key.text === name;
  return key.isNumber ? isNumeric(name) : name.startsWith(key.text);
}
