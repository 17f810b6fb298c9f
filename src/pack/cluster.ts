/**
 * Lines up items so that those with heavy links between them lie close together. It joins chains bottom-up, as in
 * Pettis and Hansen's procedure ordering, and turns each chain the way that makes its links shortest.
 */

export interface Link {
  a: number;
  b: number;
  weight: number;
}

interface Chain {
  /** The item that it began as. */
  id: number;
  items: number[];
  /** The stretch of the line that it covers. */
  low: number;
  high: number;
  /** Whether it has joined another since its bonds were last renewed. */
  changed: boolean;
}

/** All the links between two chains. */
interface Bond {
  a: Chain;
  b: Chain;
  links: Link[];
  weight: number;
  strength: number;
}

/** A chain joins one other in a round, so many items that are linked to the same few could take very long. */
const MAX_ROUNDS = 48;

const lengthOf = ({ low, high }: Chain): number => high - low;

class Line {
  readonly chainOf: Chain[];
  readonly centres: number[];

  constructor(private readonly sizes: readonly number[]) {
    this.chainOf = sizes.map((size, item) => ({ id: item, items: [item], low: 0, high: size, changed: true }));
    this.centres = sizes.map((size) => size / 2);
  }

  /** Brings bonds up to date with the chains that have been joined. Strongest first. */
  renew(old: readonly Bond[]): Bond[] {
    const bonds: Bond[] = [];
    const byEnds = new Map<number, Bond>();
    for (const bond of old) {
      if (!bond.a.changed && !bond.b.changed) {
        bonds.push(bond);
        continue;
      }
      bond.a = this.chainOf[bond.a.id];
      bond.b = this.chainOf[bond.b.id];
      if (bond.a === bond.b) continue;
      const key = Math.min(bond.a.id, bond.b.id) * this.sizes.length + Math.max(bond.a.id, bond.b.id);
      const same = byEnds.get(key);
      if (same) {
        same.weight += bond.weight;
        if (same.links.length < bond.links.length) [same.links, bond.links] = [bond.links, same.links];
        for (const link of bond.links) same.links.push(link);
      } else {
        byEnds.set(key, bond);
        bonds.push(bond);
      }
    }
    for (const bond of byEnds.values()) {
      // Long chains have many links by chance, and joining them brings few of those close.
      bond.strength = bond.weight / Math.sqrt(lengthOf(bond.a) * lengthOf(bond.b));
      bond.a.changed = bond.b.changed = false;
    }
    return bonds.sort((a, b) => b.strength - a.strength);
  }

  /** Joins each chain with at most one other, by a bond that has at least `patience` times the strength of its best. */
  joinBest(bonds: readonly Bond[], patience: number): void {
    const demands = new Float64Array(this.sizes.length);
    for (const bond of bonds) {
      const { a, b, strength } = bond;
      demands[a.id] ||= patience * strength;
      demands[b.id] ||= patience * strength;
      if (!a.changed && !b.changed && strength >= Math.max(demands[a.id], demands[b.id])) this.join(bond);
    }
  }

  private join({ a, b, links }: Bond): void {
    const { centres, chainOf } = this;
    const [moved, kept] = a.items.length < b.items.length ? [a, b] : [b, a];
    const placings = [kept.high, kept.low - lengthOf(moved)].flatMap((low) => [
      { low, place: (item: number): number => low + centres[item] - moved.low },
      { low, place: (item: number): number => low + moved.high - centres[item] },
    ]);
    const costs = placings.map(({ place }) =>
      links.reduce((sum, link) => {
        const distance = chainOf[link.a] === moved ? place(link.a) - centres[link.b] : place(link.b) - centres[link.a];
        return sum + link.weight * Math.log(Math.abs(distance));
      }, 0),
    );
    const { low, place } = placings[costs.indexOf(Math.min(...costs))];
    kept.changed = moved.changed = true;
    kept.low = Math.min(kept.low, low);
    kept.high = Math.max(kept.high, low + lengthOf(moved));
    for (const item of moved.items) {
      centres[item] = place(item);
      chainOf[item] = kept;
      kept.items.push(item);
    }
  }
}

/** Gives the items, which are the indices of `sizes`, in their new order. */
export function cluster(sizes: readonly number[], links: readonly Link[]): number[] {
  const line = new Line(sizes);
  let bonds = line.renew(
    links.map((link) => ({
      a: line.chainOf[link.a],
      b: line.chainOf[link.b],
      links: [link],
      weight: link.weight,
      strength: 0,
    })),
  );
  // A chain waits for its best partner, but less and less, so that the first rounds decide most.
  for (let round = 0; bonds.length > 0 && round < MAX_ROUNDS; round++) {
    line.joinBest(bonds, 0.8 * 0.9 ** round);
    bonds = line.renew(bonds);
  }
  return [...new Set(line.chainOf)].flatMap(({ items }) => items.sort((a, b) => line.centres[a] - line.centres[b]));
}
