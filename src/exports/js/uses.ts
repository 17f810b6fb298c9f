/** What the analysis finds: the names that are surely used, and the places where it cannot tell. */
import type { Place } from './values.js';

/** A place from which exports could be used in ways that the analysis cannot follow. */
export interface UnclearUse {
  /** `file:line:column`, or a file alone. */
  place: string;
  /** Completes "the exports …". */
  reason: string;
  /** Code was not analysed, so no list of the user's can be trusted to have all that it uses. */
  isUnread?: true;
  /** The only module that is concerned, by its position in the list. Default: all. */
  module?: number;
  /** How the names that could be meant start. */
  prefix?: string;
  /** The functions that could be meant, each with the property of the program's own under which it is held. */
  held?: { name: string; key: string }[];
}

export interface FoundUses {
  used: string[];
  /** Properties that are read on unknown objects, which could be exports that escaped and came back. */
  readOnUnknown: string[];
  unclear: UnclearUse[];
  /** Whether any code makes an instance, or imports a module. */
  instantiates: boolean;
}

export const NOT_FOLLOWED = 'are handed to code that wasmfold cannot follow';

function describe({ script: { name, text }, offset }: Place): string {
  const lines = text.slice(0, offset).split('\n');
  return `${name}:${lines.length}:${lines[lines.length - 1].length + 1}`;
}

/** One for each line of the report is enough, and describing a place takes a pass over its file. */
const MAX_PLACES_OF_A_KIND = 4;

export class Uses {
  readonly readOnUnknown = new Set<string>();
  instantiates = false;
  readonly #used = new Set<string>();
  readonly #unclear = new Map<string, UnclearUse>();
  readonly #counts = new Map<string, number>();

  use(name: string): void {
    this.#used.add(name);
  }

  doubt(place: Place, reason: string, held: { name: string; key: string }): void {
    this.#at(place, reason, { held: [] }).held?.push(held);
  }

  doubtAll(place: Place, reason: string, prefix = ''): void {
    const count = this.#counts.get(prefix) ?? 0;
    this.#counts.set(prefix, count + 1);
    if (count < MAX_PLACES_OF_A_KIND) this.#at(place, reason, { prefix });
  }

  /** Some code was not analysed, so even plain uses may have been missed. */
  giveUp(place: Place, cause: string): void {
    this.#at(place, `may be used by code that ${cause}`, { isUnread: true });
  }

  doubtModule(place: Place, module: number): void {
    this.#at(place, 'can be used by code outside the bundle, which gets its URL or its bytes', { module });
  }

  result(): FoundUses {
    const { readOnUnknown, instantiates } = this;
    // The vaguest reason is often only a consequence of another, so it comes last.
    const vagueness = ({ reason }: UnclearUse): number => Number(reason === NOT_FOLLOWED);
    const unclear = [...this.#unclear.values()].sort((a, b) => vagueness(a) - vagueness(b));
    return { used: [...this.#used], readOnUnknown: [...readOnUnknown], unclear, instantiates };
  }

  #at(place: Place, reason: string, extent: Partial<UnclearUse>): UnclearUse {
    const id = JSON.stringify([place.script.name, place.offset, reason, extent]);
    const entry = this.#unclear.get(id) ?? { place: describe(place), reason, ...extent };
    this.#unclear.set(id, entry);
    return entry;
  }
}
