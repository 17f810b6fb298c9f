/** The binary operators. Only `+` can make a name, so only its result is followed. */
import type * as ES from 'estree';
import { testPresence } from './built-ins.js';
import type { Heap } from './heap.js';
import { ANY_NUMBER, ANY_TEXT, Cell, SYMBOL_KEY, type Text, type Value } from './values.js';

const MAX_CONCATENATIONS = 4;
/** Past this many values on the left, the right is not asked, since the work would be their product. */
const MAX_HEADS = 16;

const asText = (value: Value): Text => (value.kind === 'text' ? value : ANY_TEXT);

function joined(heap: Heap, head: Text, tail: Text, isTemplate: boolean): Text {
  if (head.isNumber && tail.isNumber && !isTemplate) return ANY_NUMBER;
  // With what is not known, a number may be added to as well as written out.
  if (head.isNumber && !(head.isExact && tail.isExact)) return ANY_TEXT;
  const depth = Math.max(head.depth, tail.depth) + 1;
  if (!head.isExact || depth > MAX_CONCATENATIONS) return heap.text(head.text, { isExact: false, depth: head.depth });
  return heap.text(head.text + tail.text, { isExact: tail.isExact, depth });
}

export function concatenate(heap: Heap, left: Cell, right: Cell, isTemplate = false): Cell {
  const result = new Cell();
  for (const each of [left, right]) {
    heap.convert(each);
    heap.passSources(each, result);
  }
  let heads = 0;
  heap.watch(left, (value) => {
    if (value.kind === 'source') return;
    const head = asText(value);
    if (head === ANY_TEXT || ++heads > MAX_HEADS) heap.add(result, joined(heap, head, ANY_TEXT, isTemplate));
    else
      heap.watch(
        right,
        (tail) => tail.kind !== 'source' && heap.add(result, joined(heap, head, asText(tail), isTemplate)),
      );
  });
  return result;
}

export function operate(heap: Heap, operator: ES.BinaryOperator, left: Cell, right: Cell): Cell {
  if (operator === '+') return concatenate(heap, left, right);
  const isTest = ['===', '!==', 'in', 'instanceof'].includes(operator);
  const isNullTest = ['==', '!='].includes(operator) && [left, right].includes(heap.nothing);
  for (const each of [left, right]) {
    if (isTest || isNullTest) heap.observe(each);
    else heap.convert(each);
  }
  if (operator === 'in') testPresence(heap, right, left);
  if (operator === 'instanceof') {
    heap.eachObject(right, (type) => {
      if (!type.isBuiltIn) heap.callWith(heap.get(heap.constant(type), SYMBOL_KEY), [left], heap.constant(type));
    });
  }
  const isBoolean = isTest || ['==', '!=', '<', '<=', '>', '>='].includes(operator);
  return heap.constant(isBoolean ? ANY_TEXT : ANY_NUMBER);
}
