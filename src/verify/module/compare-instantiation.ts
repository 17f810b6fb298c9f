/**
 * Shows that two modules instantiate alike, for any imports: they may trap at the same points, have written the same to
 * their tables and memories at each of those points and at the end, and then run the same start function.
 */
import { groupBy } from '../../support/collections.js';
import { PAGE_BYTES } from '../../wasm/module.js';
import { O } from '../../wasm/ops.js';
import { nameOf, type Side } from '../change.js';
import { Undecided } from '../steps.js';
import { type Constant, type ConstantMatcher, type Constants, NULL_CONSTANT } from './constants.js';
import { idleFunctions } from './idle-calls.js';
import { type Instantiation, type Phase, phasesOf, type Write } from './instantiation.js';
import { MemoryImage } from './memory-image.js';
import { runDecoder } from './run-decoder.js';
import { type EditedModule, onlyTraps, openTables } from './uses.js';

/** The branches that a decoder may take: a base, and so many for each byte that the data spans. */
const DECODER_STEPS = 10_000;
const DECODER_STEPS_PER_BYTE = 100;

/** One of the two modules. */
export interface Instance extends Instantiation {
  module: EditedModule;
  side: Side;
  constants: Constants;
}

/** What the user has promised. */
export interface Assumptions {
  /** That an imported memory starts as zeros. */
  zeroFilledMemory: boolean;
  /** That no call goes to an empty slot, so that a function which traps may fill one. */
  trapsNeverHappen: boolean;
}

const targetOf = ({ side }: Instance, { space, target }: Write): number => nameOf(side, space, target);

function slotsOf({ module, constants }: Instance, writes: readonly Write[]): Map<number, Constant> {
  const slots = new Map<number, Constant>();
  for (const { segment, start = 0 } of writes)
    for (const [at, item] of module.elements[segment].items.entries()) slots.set(start + at, constants.of(item));
  return slots;
}

function imageOf({ module }: Instance, writes: readonly Write[], startsAsZeros: boolean): MemoryImage {
  const image = new MemoryImage(startsAsZeros);
  for (const { segment, start = 0 } of writes) image.write(start, module.data[segment].bytes);
  return image;
}

/** The writes of both modules to one target: those of a phase, or the one that opens it. */
interface Part {
  space: Write['space'];
  name: number;
  ours: Write[];
  theirs: Write[];
}

export class InstantiationCheck {
  /** The memories that have been written, by name. Imported ones may be one memory, so they share the name -1. */
  private readonly written = new Set<number>();

  constructor(
    private readonly before: Instance,
    private readonly after: Instance,
    private readonly matcher: ConstantMatcher,
    private readonly assumptions: Assumptions,
  ) {}

  /** The first thing that differs, if there is one. `isKept` tells the tables and memories that are still there. */
  difference(isKept: (space: Write['space'], name: number) => boolean): string | undefined {
    const { before, after } = this;
    const [ours, theirs] = [before, after].map((each) =>
      phasesOf(
        each.writes.filter(
          (write) => write.isImported || write.start === undefined || isKept(write.space, targetOf(each, write)),
        ),
      ),
    );
    if (ours.length !== theirs.length || ours.some(({ opener }, at) => !this.trapsAlike(opener, theirs[at].opener)))
      return 'where instantiation may trap';
    const parts = ours.flatMap((phase, at) => this.partsOf(phase, theirs[at]));
    const { start } = after.module;
    const hasDecoder = start !== undefined && this.isNew(start);
    // Only what is written after the last possible trap is sure to be decoded.
    const last = this.partsOf(ours[ours.length - 1], theirs[ours.length - 1]).length;
    const decoded = parts.slice(parts.length - last).findLast((part) => this.isFirstMemory(part));
    if (hasDecoder && !decoded) return 'the start function';
    for (const part of parts) {
      const found = part.space === 'table' ? this.inTable(part) : this.inMemory(part, hasDecoder && part === decoded);
      if (found) return found;
    }
    return hasDecoder || this.startsWith(start) ? undefined : 'the start function';
  }

  private readonly isNew = (func: number): boolean =>
    nameOf(this.after.side, 'func', func) >= this.before.module.functions.length;

  private isFirstMemory({ space, name }: Part): boolean {
    return space === 'memory' && name === nameOf(this.after.side, 'memory', 0);
  }

  private startsWith(func: number | undefined): boolean {
    const { module, side } = this.before;
    if (module.start === undefined) return func === undefined;
    if (func === undefined) return idleFunctions(module).has(module.start);
    return nameOf(side, 'func', module.start) === nameOf(this.after.side, 'func', func);
  }

  private trapsAlike(ours: Write | undefined, theirs: Write | undefined): boolean {
    if (!ours || !theirs) return ours === theirs;
    const isSameTarget = ours.space === theirs.space && targetOf(this.before, ours) === targetOf(this.after, theirs);
    return isSameTarget && ours.length === theirs.length && this.matcher.same(ours.offset, theirs.offset);
  }

  private partsOf(ours: Phase, theirs: Phase): Part[] {
    const parts: Part[] = [];
    if (ours.opener && theirs.opener) {
      const { opener } = ours;
      parts.push({ space: opener.space, name: targetOf(this.before, opener), ours: [opener], theirs: [theirs.opener] });
    }
    for (const space of ['table', 'memory'] as const) {
      const byTarget = (each: Instance, { writes }: Phase): Map<number, Write[]> =>
        groupBy(
          writes.filter((write) => write.space === space),
          (write) => targetOf(each, write),
        );
      const [earlier, later] = [byTarget(this.before, ours), byTarget(this.after, theirs)];
      for (const name of new Set([...earlier.keys(), ...later.keys()]))
        parts.push({ space, name, ours: earlier.get(name) ?? [], theirs: later.get(name) ?? [] });
    }
    return parts;
  }

  private inTable({ name, ours, theirs }: Part): string | undefined {
    const [earlier, later] = [slotsOf(this.before, ours), slotsOf(this.after, theirs)];
    let mayFill: boolean | undefined;
    for (const slot of new Set([...earlier.keys(), ...later.keys()])) {
      const [was, is] = [earlier.get(slot), later.get(slot)];
      if (was && is && this.matcher.same(was, is)) continue;
      mayFill ??= theirs.length > 0 && this.mayFill(theirs[0].target);
      const isFiller = mayFill && (was ?? NULL_CONSTANT) === NULL_CONSTANT && is?.op === O.refFunc;
      // Slots are filled only by a module pass, after which a function's name is its index.
      if (!isFiller || !onlyTraps(this.after.module, is.name)) return `slot ${slot} of table ${name}`;
    }
    return undefined;
  }

  /** Whether the slots of a table that no segment writes are null, and only calls can tell. */
  private mayFill(table: number): boolean {
    const { module, side, writes } = this.after;
    const isOnePhase = writes.every(({ start }) => start !== undefined);
    const isPlain = isOnePhase && !side.names.func && !module.tables[table].init;
    return this.assumptions.trapsNeverHappen && isPlain && !openTables(module).has(table);
  }

  private inMemory(part: Part, isDecoded: boolean): string | undefined {
    const { before, after, written } = this;
    const { name, ours, theirs } = part;
    const { isImported } = ours[0] ?? theirs[0];
    const startsAsZeros = !written.has(isImported ? -1 : name) && (!isImported || this.assumptions.zeroFilledMemory);
    written.add(isImported ? -1 : name);
    const isSame = ({ start, segment }: Write, at: number): boolean =>
      start === theirs[at].start &&
      Buffer.compare(before.module.data[segment].bytes, after.module.data[theirs[at].segment].bytes) === 0;
    if (!isDecoded && ours.length === theirs.length && ours.every(isSame)) return undefined;
    const image = imageOf(after, theirs, startsAsZeros);
    const fault = isDecoded ? this.decode(part, image) : undefined;
    if (fault) return fault;
    const address = imageOf(before, ours, startsAsZeros).differenceFrom(image);
    return address === undefined ? undefined : `byte ${address} of memory ${name}`;
  }

  private decode({ ours, theirs }: Part, image: MemoryImage): string | undefined {
    const { module, constants } = this.after;
    const [{ min, shared }] = module.memories;
    if (shared) return 'the start function, which other threads could watch as it restores the data';
    const based = theirs.find(({ start }) => start === undefined);
    const span = ours.reduce((end, { start = 0, length }) => Math.max(end, start + length), 0);
    try {
      const next = runDecoder(module.start as number, {
        module,
        image,
        size: based ? based.length : Number(min) * PAGE_BYTES,
        isBase: based && ((global) => constants.ofGlobal(global) === based.offset && !module.globals[global].mutable),
        isNew: this.isNew,
        steps: DECODER_STEPS + DECODER_STEPS_PER_BYTE * span,
      });
      return this.startsWith(next) ? undefined : 'the start function';
    } catch (error) {
      if (error instanceof Undecided) return `the start function (${error.message})`;
      throw error;
    }
  }
}
