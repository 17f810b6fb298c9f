/**
 * Code as the compressor will meet it, with an estimate of what its end costs. Behind the end lies what has been
 * chosen; ahead lies the rest of the original, which may want to copy from it.
 */

import { writeInstr } from '../../wasm/encode-code.js';
import { type Instr, indexed } from '../../wasm/instr.js';
import { Writer } from '../../wasm/writer.js';
import { copyValues, LiteralModel, NO_COPY } from '../model.js';
import type { Weights } from '../weights.js';

/** Runs of these many bytes stand for copies. */
const RUN_LENGTHS = [4, 6, 10];
/** Zeros before the code, so that every byte ends a run of each size. */
const LEAD_IN = 16;
const BASE = 0x01000193;

/** Hash chains for the runs of one size, in the output and in the original. A run is named by the offset of its end. */
class Runs {
  private readonly power: number;
  private readonly shift: number;
  private readonly behind: Int32Array;
  private readonly behindLinks: Int32Array;
  private readonly behindHashes: Int32Array;
  private readonly ahead: Int32Array;
  private readonly aheadLinks: Int32Array;
  private readonly aheadHashes: Int32Array;

  /** `prefixes` holds the hash of each prefix of the output, which must now be the original. */
  constructor(
    private readonly length: number,
    private readonly values: Float64Array,
    private readonly prefixes: Int32Array,
    originalEnd: number,
  ) {
    this.power = new Array<number>(length).fill(BASE).reduce(Math.imul);
    this.shift = Math.clz32(originalEnd);
    this.behind = new Int32Array(2 ** (32 - this.shift));
    this.ahead = new Int32Array(this.behind.length);
    this.behindLinks = new Int32Array(prefixes.length);
    this.behindHashes = new Int32Array(prefixes.length);
    this.aheadLinks = new Int32Array(prefixes.length);
    this.aheadHashes = new Int32Array(prefixes.length);
    for (let end = originalEnd; end > LEAD_IN; end--) this.chain(end, this.ahead, this.aheadLinks, this.aheadHashes);
  }

  private chain(end: number, heads: Int32Array, links: Int32Array, hashes: Int32Array): void {
    const { prefixes } = this;
    const hash = Math.imul(prefixes[end] - Math.imul(prefixes[end - this.length], this.power), 0x9e3779b1);
    hashes[end] = hash;
    links[end] = heads[hash >>> this.shift];
    heads[hash >>> this.shift] = end;
  }

  add(from: number, to: number): void {
    for (let end = from + 1; end <= to; end++) this.chain(end, this.behind, this.behindLinks, this.behindHashes);
  }

  remove(from: number, to: number): void {
    for (let end = to; end > from; end--) this.behind[this.behindHashes[end] >>> this.shift] = this.behindLinks[end];
  }

  /** What copying saves on these runs and on those ahead. The original goes on at `cursor`, which never moves back. */
  gain(from: number, to: number, cursor: number): number {
    const { values, behindHashes, ahead } = this;
    let gain = 0;
    for (let end = from + 1; end <= to; end++) {
      const hash = behindHashes[end];
      const previous = this.behindLinks[end];
      let next = ahead[hash >>> this.shift];
      while (next > 0 && next <= cursor) next = this.aheadLinks[next];
      ahead[hash >>> this.shift] = next;
      const before = previous > 0 && behindHashes[previous] === hash ? end - previous : NO_COPY;
      const after = next > 0 && this.aheadHashes[next] === hash ? next - cursor + to - end : NO_COPY;
      gain += values[Math.clz32(before)] + values[Math.clz32(after)] - values[Math.clz32(before + after)];
    }
    return gain;
  }
}

export class CostModel {
  readonly code: Instr[] = [];
  /** By number of instructions: the offset after them, in the output and in the original. */
  private readonly ends: number[] = [LEAD_IN];
  private readonly originalEnds: number[] = [LEAD_IN];
  private readonly bytes = new Writer();
  private readonly prefixes: Int32Array;
  private readonly literals: LiteralModel;
  private readonly runs: Runs[];
  /** The runs up to this offset are in the chains. */
  private chained = LEAD_IN;

  /** The output starts empty, and must never grow longer than the original. */
  constructor(
    original: readonly Instr[],
    private readonly weights: Weights,
    private readonly ignoresLocals: boolean,
  ) {
    const { bytes } = this;
    bytes.bytes(new Uint8Array(LEAD_IN));
    for (const each of original) {
      this.write(each);
      this.originalEnds.push(bytes.length);
    }
    this.literals = new LiteralModel(bytes.finish(), weights);
    this.prefixes = new Int32Array(bytes.length + 1);
    this.hashPrefixes(LEAD_IN, bytes.length);
    this.runs = RUN_LENGTHS.map(
      (length, size) => new Runs(length, copyValues(weights.runReaches[size], weights), this.prefixes, bytes.length),
    );
    bytes.length = LEAD_IN;
  }

  private write(each: Instr): void {
    writeInstr(this.bytes, this.ignoresLocals && each.op.space === 'local' ? indexed(each.op, 0) : each);
  }

  private hashPrefixes(from: number, to: number): void {
    const { prefixes, bytes } = this;
    for (let at = from; at < to; at++) prefixes[at + 1] = Math.imul(prefixes[at], BASE) + bytes.at(at);
  }

  push(each: Instr): void {
    this.write(each);
    this.ends[this.code.push(each)] = this.bytes.length;
  }

  truncate(length: number): void {
    const end = this.ends[length];
    for (const runs of this.runs) runs.remove(end, this.chained);
    this.chained = Math.min(this.chained, end);
    this.bytes.length = end;
    while (this.code.length > length) this.code.pop();
  }

  /** The bits of the instructions from `start` on, where the original goes on at instruction `cursor`. */
  cost(start: number, cursor: number): number {
    const { bytes } = this;
    const from = this.ends[start];
    const to = bytes.length;
    let cost = this.runs.length * (to - from);
    this.hashPrefixes(this.chained, to);
    for (const runs of this.runs) {
      runs.add(this.chained, to);
      cost -= runs.gain(from, to, this.originalEnds[cursor]);
    }
    this.chained = to;
    for (let at = from; at < to; at++)
      cost += this.weights.literals * this.literals.bits(bytes.at(at - 1), bytes.at(at));
    return cost;
  }
}
