/** The lines by which engines name a WebAssembly frame in a stack trace. */

export interface Frame {
  /** Of the function, and of the instruction in the file. Each engine leaves out one of them at times. */
  index: number | undefined;
  offset: number | undefined;
  /** The name that the engine gave. */
  name: string | undefined;
  /** The line in the engine's own style, with this name and, if there is one, this place in the source. */
  rewrite(name: string | undefined, place: string | undefined): string;
}

type Groups = Partial<Record<'lead' | 'name' | 'where' | 'index' | 'offset', string>>;

const LOCATION = String.raw`wasm-function\[(?<index>\d+)\](?::(?<offset>0x[\da-f]+))?`;

const STYLES: readonly { pattern: RegExp; write(name: string | undefined, where: string, groups: Groups): string }[] = [
  {
    // V8: `at f (wasm://wasm/1a2b:wasm-function[3]:0x5c)`, or the location alone.
    pattern: new RegExp(String.raw`^(?<lead>\s*at )(?:(?<name>.*) \()?(?<where>\S*${LOCATION})\)?`),
    write: (name, where) => (name ? `${name} (${where})` : where),
  },
  {
    // Wasmtime: `0:   0x5c - app.wasm!f`, or `<unknown>!<wasm function 3>`.
    pattern: /^(?<lead>\s*\d+: +(?<offset>0x[\da-f]+) - )(?<where>[^!]*!(?:<wasm function (?<index>\d+)>|(?<name>.*)))/,
    write: (name, where, groups) => (where === groups.where ? (name ?? where) : `${name ?? groups.where} at ${where}`),
  },
  {
    // JavaScriptCore: `<?>.wasm-function[3]@[wasm code]`, which has no offset.
    pattern: /^(?<lead>\s*)(?<name>[^\s@]*wasm-function\[(?<index>\d+)\])@(?<where>\[wasm code\])/,
    write: (name, where) => `${name}@${where}`,
  },
  {
    // SpiderMonkey: `f@app.wasm:wasm-function[3]:0x5c`. Later versions of JavaScriptCore: `f@wasm-function[3]`.
    pattern: new RegExp(String.raw`^(?<lead>\s*)(?<name>[^@]*)@(?<where>.*${LOCATION})`),
    write: (name, where) => `${name ?? ''}@${where}`,
  },
];

/** The patterns take quadratic time on a line that nearly matches. No frame is this long. */
const MAX_FRAME_LENGTH = 20_000;

export function parseFrame(line: string): Frame | undefined {
  if (line.length > MAX_FRAME_LENGTH || !/wasm-function\[| - /.test(line)) return undefined;
  for (const { pattern, write } of STYLES) {
    const match = pattern.exec(line);
    if (!match) continue;
    const groups = match.groups as Groups;
    const { lead, name, where = '', index, offset } = groups;
    return {
      index: index ? Number(index) : undefined,
      offset: offset ? Number(offset) : undefined,
      name: name || undefined,
      rewrite: (known, place) => lead + write(known, place ?? where, groups) + line.slice(match[0].length),
    };
  }
  return undefined;
}
