/** The primitive encodings of the DWARF that is written. It is version 4, which every consumer reads. */
import { Writer } from '../../wasm/writer.js';

export const VERSION = [4, 0];
export const ADDRESS_SIZE = 4;

export class DwarfWriter extends Writer {
  list(...bytes: number[]): void {
    for (const byte of bytes) this.byte(byte);
  }

  /** An empty string would end a list of files. */
  text(text: string): void {
    this.bytes(Buffer.from(`${text.replaceAll('\0', '') || '?'}\0`));
  }

  /** What `write` writes, after its length. */
  measured(write: (inner: DwarfWriter) => void): this {
    const inner = new DwarfWriter();
    write(inner);
    this.fixed32(inner.length);
    this.bytes(inner.finish());
    return this;
  }
}
