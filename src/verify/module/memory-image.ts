/** What a series of writes leaves in a memory. Only the pages that are written take room. */

/** In the place of a byte that holds whatever was there before. */
export const UNTOUCHED = -1;
const PAGE = 256;

export class MemoryImage {
  private readonly pages = new Map<number, Int16Array>();
  private readonly blank: Int16Array;

  /** In a memory that is known to start as zeros, writing a zero is the same as writing nothing. */
  constructor(startsAsZeros: boolean) {
    this.blank = new Int16Array(PAGE).fill(startsAsZeros ? 0 : UNTOUCHED);
  }

  get(address: number): number {
    return (this.pages.get(Math.floor(address / PAGE)) ?? this.blank)[address % PAGE];
  }

  set(address: number, byte: number): void {
    this.pageAt(address)[address % PAGE] = byte;
  }

  write(start: number, bytes: Uint8Array): void {
    for (let done = 0; done < bytes.length; ) {
      const place = (start + done) % PAGE;
      this.pageAt(start + done).set(bytes.subarray(done, done + PAGE - place), place);
      done += PAGE - place;
    }
  }

  /** An address at which the two differ, if there is one. */
  differenceFrom(other: MemoryImage): number | undefined {
    for (const page of new Set([...this.pages.keys(), ...other.pages.keys()])) {
      const [ours, theirs] = [this.pages.get(page) ?? this.blank, other.pages.get(page) ?? other.blank];
      for (let at = 0; at < PAGE; at++) if (ours[at] !== theirs[at]) return page * PAGE + at;
    }
    return undefined;
  }

  private pageAt(address: number): Int16Array {
    const number = Math.floor(address / PAGE);
    let page = this.pages.get(number);
    if (!page) {
      page = this.blank.slice();
      this.pages.set(number, page);
    }
    return page;
  }
}
