/**
 * Lines up items so that those with heavy links between them lie close together. It joins chains bottom-up, as in
 * Pettis and Hansen's procedure ordering, and turns each chain the way that makes its links shortest.
 */
import { T } from './tune.js';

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
  strength: number;
}

const lengthOf = ({ low, high }: Chain): number => high - low;

class Line {
  readonly chainOf: Chain[];
  readonly centres: number[];

  constructor(private readonly sizes: readonly number[]) {
    this.chainOf = sizes.map((size, item) => ({ items: [item], low: 0, high: size }));
    this.centres = sizes.map((size) => size / 2);
  }

  /** Strongest first. */
  bonds(links: readonly Link[]): Bond[] {
    const bonds = new Map<number, Bond>();
    for (const link of links) {
      const a = this.chainOf[link.a];
      const b = this.chainOf[link.b];
      const key = Math.min(a.items[0], b.items[0]) * this.sizes.length + Math.max(a.items[0], b.items[0]);
      const bond = bonds.get(key) ?? { a, b, links: [], strength: 0 };
      if (bond.links.push(link) === 1) bonds.set(key, bond);
      bond.strength += link.weight;
    }
    for (const bond of bonds.values()) {
      const a = lengthOf(bond.a) + (T.pad ?? 20);
      const b = lengthOf(bond.b) + (T.pad ?? 20);
      bond.strength /= (a * b) ** (T.gam ?? 0.7);
    }
    return [...bonds.values()].sort((a, b) => b.strength - a.strength);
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
export function cluster(sizes: readonly number[], allLinks: readonly Link[]): number[] {
  const line = new Line(sizes);
  let links = allLinks;
  // A chain waits for its best partner, but less and less, so that the number of rounds stays small.
  for (let patience = T.pat ?? 0.8; links.length > 0; patience *= 0.95) {
    const strongest = new Map<Chain, number>();
    const joined = new Set<Chain>();
    for (const bond of line.bonds(links)) {
      const ends = [bond.a, bond.b];
      for (const chain of ends) if (!strongest.has(chain)) strongest.set(chain, bond.strength);
      if (ends.some((chain) => joined.has(chain) || bond.strength < patience * (strongest.get(chain) ?? 0))) continue;
      line.join(bond);
      joined.add(bond.a).add(bond.b);
    }
    links = links.filter(({ a, b }) => line.chainOf[a] !== line.chainOf[b]);
  }
  return [...new Set(line.chainOf)].flatMap(({ items }) => items.sort((a, b) => line.centres[a] - line.centres[b]));
}
