/**
 * An LZ77 compressor whose decoder, in `decoder.ts`, needs no table and works in place.
 *
 * The stream holds bytes and numbers. A number from 1 is written from its second-highest bit down, followed by a flag,
 * each bit in a pair with another that marks the last. Four pairs share a byte, which stands where the first is needed.
 *
 *   literals   number: how many; the bytes              flag 0: a copy from the last distance follows, 1: a distance
 *   distance   number and flag: its high bits; a byte   a copy follows, which is one longer than its number
 *   copy       number: how long                         flag 0: literals follow, 1: a distance
 */

interface Token {
  length: number;
  /** 0 for literals. */
  distance: number;
  isRepeat: boolean;
}

const CHAIN_STEPS = 48;
/** A match this long is taken at once, which keeps the time linear. */
const LONG_MATCH = 200;
const HASH_BITS = 17;
const [LITERAL, COPY] = [0, 1];

const numberBits = (value: number): number => 2 * (32 - Math.clz32(value));
const distanceBits = (distance: number): number => 8 + numberBits(((distance - 1) >>> 9) + 1);

/** The cheapest known way to each position: one that ends in a literal and one that ends in a copy, side by side. */
class Arrivals {
  readonly bits: Float64Array;
  readonly lengths: Int32Array;
  /** The distance of the latest copy. */
  readonly distances: Int32Array;
  /** Where its last token starts from, as an index into these arrays. */
  readonly previous: Int32Array;

  constructor(length: number) {
    this.bits = new Float64Array(2 * length + 2).fill(Infinity);
    [this.lengths, this.distances, this.previous] = [0, 1, 2].map(() => new Int32Array(2 * length + 2));
    this.bits[COPY] = 0;
  }

  offer(from: number, kind: number, length: number, distance: number, bits: number): void {
    const to = 2 * ((from >> 1) + length) + kind;
    if (this.bits[from] + bits >= this.bits[to]) return;
    this.bits[to] = this.bits[from] + bits;
    this.lengths[to] = length;
    this.distances[to] = distance;
    this.previous[to] = from;
  }

  cheaper(at: number): number {
    return 2 * at + (this.bits[2 * at + LITERAL] < this.bits[2 * at + COPY] ? LITERAL : COPY);
  }

  tokensTo(end: number): Token[] {
    const tokens: Token[] = [];
    for (let to = this.cheaper(end); to > COPY; to = this.previous[to]) {
      const from = this.previous[to];
      const distance = to % 2 === COPY ? this.distances[to] : 0;
      const isRepeat = distance > 0 && from % 2 === LITERAL && this.distances[from] === distance;
      tokens.push({ length: this.lengths[to], distance, isRepeat });
    }
    return tokens.reverse();
  }
}

/** The latest position of each hash and each pair of bytes, or -1. All runs share them, since most runs are far shorter. */
let latest: { heads: Int32Array; lastPairs: Int32Array } | undefined;

const pairAt = (bytes: Uint8Array, at: number): number => (bytes[at] << 8) | bytes[at + 1];
const slotAt = (bytes: Uint8Array, at: number): number =>
  Math.imul((pairAt(bytes, at) << 8) | bytes[at + 2], 0x2c1b3c6d) >>> (32 - HASH_BITS);

/** A shortest path through the data, with hash chains for the matches. */
function parse(bytes: Uint8Array): Token[] {
  const arrivals = new Arrivals(bytes.length);
  const { bits, lengths, distances, previous } = arrivals;
  latest ??= { heads: new Int32Array(2 ** HASH_BITS).fill(-1), lastPairs: new Int32Array(0x10000).fill(-1) };
  const { heads, lastPairs } = latest;
  const chains = new Int32Array(bytes.length);
  const matchLength = (at: number, earlier: number): number => {
    let length = 0;
    while (at + length < bytes.length && bytes[at + length] === bytes[earlier + length]) length++;
    return length;
  };
  for (let at = 0, resume = 0; at < bytes.length; at++) {
    const pair = pairAt(bytes, at);
    const slot = slotAt(bytes, at);
    let earlier = lastPairs[pair];
    let next = heads[slot];
    chains[at] = next;
    heads[slot] = lastPairs[pair] = at;
    if (at < resume) continue;

    const [literal, copy] = [2 * at + LITERAL, 2 * at + COPY];
    arrivals.offer(copy, LITERAL, 1, distances[copy], 8 + numberBits(1));
    let longest = 0;
    if (bits[literal] < Infinity) {
      const [run, distance] = [lengths[literal] + 1, distances[literal]];
      arrivals.offer(previous[literal], LITERAL, run, distance, 8 * run + numberBits(run));
      longest = distance > 0 ? matchLength(at, at - distance) : 0;
      for (let length = longest >= LONG_MATCH ? longest : 1; length <= longest; length++) {
        arrivals.offer(literal, COPY, length, distance, numberBits(length));
      }
    }
    const from = arrivals.cheaper(at);
    for (let steps = CHAIN_STEPS, covered = 1; earlier >= 0 && steps > 0 && longest < LONG_MATCH; steps--) {
      const found = bytes[earlier + covered] === bytes[at + covered] ? matchLength(at, earlier) : 0;
      for (let length = found >= LONG_MATCH ? found : covered + 1; length <= found; length++) {
        arrivals.offer(from, COPY, length, at - earlier, distanceBits(at - earlier) + numberBits(length - 1));
      }
      covered = Math.max(covered, found);
      longest = Math.max(longest, found);
      earlier = next;
      next = earlier < 0 ? -1 : chains[earlier];
    }
    if (longest >= LONG_MATCH) resume = at + longest;
  }
  for (let at = 0; at < bytes.length; at++) heads[slotAt(bytes, at)] = lastPairs[pairAt(bytes, at)] = -1;
  return arrivals.tokensTo(bytes.length);
}

class Stream {
  readonly bytes: number[] = [];
  private pairsAt = 0;
  private shift = 0;

  number(value: number, flag: number): void {
    for (let bit = 30 - Math.clz32(value); bit >= 0; bit--) this.pair((value >>> bit) & 1);
    this.pair(2 | flag);
  }

  private pair(bits: number): void {
    if (this.shift === 0) this.pairsAt = this.bytes.push(0) - 1;
    this.bytes[this.pairsAt] |= bits << this.shift;
    this.shift = (this.shift + 2) % 8;
  }
}

interface Compressed {
  /** It is to end where the data ends, and the decoder writes from where the data starts. */
  stored: Uint8Array;
  /** How many bytes the decoder writes. Those after them are stored as they are. */
  decodedLength: number;
}

/** The stream stops where it has saved most. So the decoder never writes past what it has still to read. */
export function compress(bytes: Uint8Array): Compressed {
  const tokens = parse(bytes);
  const stream = new Stream();
  let best = { read: 0, written: 0 };
  let written = 0;
  tokens.forEach(({ length, distance, isRepeat }, at) => {
    const next = tokens[at + 1];
    const flag = Number(next !== undefined && next.distance > 0 && !next.isRepeat);
    const isNew = distance > 0 && !isRepeat;
    if (isNew) {
      stream.number(((distance - 1) >>> 9) + 1, ((distance - 1) >>> 8) & 1);
      stream.bytes.push((distance - 1) & 0xff);
    }
    stream.number(length - Number(isNew), flag);
    if (distance === 0) for (const byte of bytes.subarray(written, written + length)) stream.bytes.push(byte);
    written += length;
    if (written - stream.bytes.length > best.written - best.read) best = { read: stream.bytes.length, written };
  });
  const stored = Buffer.concat([Uint8Array.from(stream.bytes.slice(0, best.read)), bytes.subarray(best.written)]);
  return { stored: new Uint8Array(stored), decodedLength: best.written };
}
