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
  items: number[];
  /** The stretch of the line that it covers. */
  low: number;
  high: number;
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
    this.chainOf = sizes.map((size, item) => ({ items: [item], low: 0, high: size }));
    this.centres = sizes.map((size) => size / 2);
  }

  /** Brings bonds up to date with the chains that have been joined. Strongest first. */
  renew(old: readonly Bond[]): Bond[] {
    const byEnds = new Map<number, Bond>();
    for (const bond of old) {
      bond.a = this.chainOf[bond.a.items[0]];
      bond.b = this.chainOf[bond.b.items[0]];
      if (bond.a === bond.b) continue;
      const a = bond.a.items[0];
      const b = bond.b.items[0];
      const key = Math.min(a, b) * this.sizes.length + Math.max(a, b);
      const same = byEnds.get(key);
      if (same) {
        same.weight += bond.weight;
        if (same.links.length < bond.links.length) [same.links, bond.links] = [bond.links, same.links];
        for (const link of bond.links) same.links.push(link);
      } else {
        byEnds.set(key, bond);
      }
    }
    const bonds = [...byEnds.values()];
    // Long chains have many links by chance, and joining them brings few of those close.
    for (const bond of bonds) bond.strength = bond.weight / Math.sqrt(lengthOf(bond.a) * lengthOf(bond.b));
    return bonds.sort((a, b) => b.strength - a.strength);
  }

  join({ a, b, links }: Bond): void {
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
    const patience = 0.8 * 0.9 ** round;
    // By the first item of a chain: the weakest bond that it will take in this round.
    const demands = new Float64Array(sizes.length);
    for (const bond of bonds) {
      const a = bond.a.items[0];
      const b = bond.b.items[0];
      demands[a] ||= patience * bond.strength;
      demands[b] ||= patience * bond.strength;
      if (bond.strength < Math.max(demands[a], demands[b])) continue;
      line.join(bond);
      demands[a] = demands[b] = Infinity;
    }
    bonds = line.renew(bonds);
  }
  return [...new Set(line.chainOf)].flatMap(({ items }) => items.sort((a, b) => line.centres[a] - line.centres[b]));
}
