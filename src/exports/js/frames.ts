/** Where variables live. A function that is analysed in several contexts has a frame for each. */
import type * as ES from 'estree';
import type { Heap } from './heap.js';
import { isFunction, type Scope, type Syntax, type Variable } from './syntax.js';
import { Cell, type JsObject, type Place } from './values.js';

export interface Unit extends Syntax {
  script: Place['script'];
  /** What `import * as` gives. */
  namespace: JsObject;
}

export interface Frame {
  unit: Unit;
  parent?: Frame;
  /** The function whose variables it holds. A frame without one holds only the cells that it starts with. */
  scope?: Scope;
  cells: Map<Variable, Cell>;
  /** The innermost function or program, for `eval`. */
  innermost: Scope;
  self: Cell;
  /** What `super.name` reads from, and what `super()` calls. */
  home?: Cell;
  parentClass?: Cell;
  returned: Cell;
  generator?: JsObject;
  /** The place of each node. All contexts of a function share them, so that its work adds up. */
  places: Map<ES.Node, Place>;
}

export type Surroundings = Pick<Frame, 'home' | 'parentClass'>;

/** What functions and classes need of the interpreter. */
export interface Evaluator {
  heap: Heap;
  /** Charges the work that follows to this node, and names it in messages. */
  enter(node: ES.Node, frame: Frame): void;
  evaluate(node: ES.Node | null | undefined, frame: Frame): Cell;
  execute(node: ES.Node | null | undefined, frame: Frame): void;
  assign(target: ES.Node, value: Cell, frame: Frame): void;
  keyOf(key: ES.Node, isComputed: boolean, frame: Frame): Cell;
}

/** The initializers and static blocks of a class keep their variables in the function around it. */
function ownerOf(variable: Variable): Scope {
  let scope = variable.scope.variableScope;
  while (scope.upper && scope.type !== 'function' && scope.type !== 'module') scope = scope.upper.variableScope;
  return scope;
}

function isOnlyEverFunction({ defs, references }: Variable): boolean {
  const isDefined = defs.length === 1 && (defs[0].type === 'FunctionName' || isFunction(defs[0].node.init));
  return isDefined && references.every((each) => !each.isWrite() || each.init);
}

export function cellOf(variable: Variable, innermost: Frame): Cell {
  const owner = ownerOf(variable);
  let frame = innermost;
  while (frame.parent && frame.scope !== owner && !frame.cells.has(variable)) frame = frame.parent;
  let cell = frame.cells.get(variable);
  if (!cell) {
    cell = new Cell();
    cell.isSurelyFunction = isOnlyEverFunction(variable);
    frame.cells.set(variable, cell);
  }
  return cell;
}

export function within(parent: Frame, changes: Partial<Frame>): Frame {
  return { ...parent, parent, scope: undefined, cells: new Map(), ...changes };
}
