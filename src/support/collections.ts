/** Helpers for lists, maps and arrays. */

export function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Key, Item>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) append(groups, keyOf(item), item);
  return groups;
}

const SLAB_LENGTH = 0x8000;
let slab = new ArrayBuffer(0);
let slabUsed = SLAB_LENGTH;

/** A new array of zeros. Short ones are cut from a shared buffer, since a buffer of their own costs more than their use. */
export function ints(length: number): Int32Array {
  if (length > SLAB_LENGTH / 8) return new Int32Array(length);
  if (slabUsed + length >= SLAB_LENGTH) {
    slab = new ArrayBuffer(SLAB_LENGTH * Int32Array.BYTES_PER_ELEMENT);
    slabUsed = 0;
  }
  slabUsed += length;
  return new Int32Array(slab, (slabUsed - length) * Int32Array.BYTES_PER_ELEMENT, length);
}
