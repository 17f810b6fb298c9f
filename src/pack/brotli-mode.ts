/**
 * At its best qualities, brotli models a whole file either as text or as binary, by how much of it reads as UTF-8 (its
 * `ChooseContextMode`). Modules lie near the line, and a zero byte counts as binary. So a few more zeros in the data can
 * change the size of everything else, by a hundredth or even a tenth.
 */
const LEAST_SHARE_OF_TEXT = 0.75;

const continues = (byte: number): boolean => (byte & 0xc0) === 0x80;

export function isModelledAsText(bytes: Uint8Array): boolean {
  let text = 0;
  for (let at = 0; at < bytes.length; ) {
    const lead = bytes[at];
    const length = lead < 0x80 ? Number(lead > 0) : lead < 0xc2 || lead > 0xf4 ? 0 : Math.clz32(~lead << 24);
    let end = at + 1;
    while (end < at + length && continues(bytes[end])) end++;
    const isWhole = end === at + length;
    if (isWhole) text += length;
    at += isWhole ? length : 1;
  }
  return text > LEAST_SHARE_OF_TEXT * bytes.length;
}
