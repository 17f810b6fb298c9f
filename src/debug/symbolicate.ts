/** Puts names and source positions into the lines of a stack trace. */
import { InputError } from '../support/errors.js';
import { decodeModule } from '../wasm/decode-module.js';
import { parseFrame } from './frames.js';
import { layoutOf } from './layout.js';
import { DamagedDebugInfo, itemAt, NO_POSITIONS, pathOf, placesOf } from './positions.js';
import { readPositions } from './read-positions.js';
import type { ModuleMap } from './source-map/format.js';
import { readSourceMap } from './source-map/read.js';
import { readSymbolMap } from './symbol-map.js';

const MERGED_NOTE = ' [merged with identical code, so it may be another place]';

interface Symbols extends ModuleMap {
  names: ReadonlyMap<number, string | undefined>;
}

function withNames(map: ModuleMap): Symbols {
  return { ...map, names: new Map(map.functions?.map(({ index, name }) => [index, name])) };
}

function readSymbols(file: Uint8Array): Symbols {
  const refuse = (cause: string): never => {
    throw new InputError(cause);
  };
  if (file[0] === 0) {
    const module = decodeModule(file);
    const positions = readPositions(module, file, undefined, refuse);
    return withNames({ positions, functions: layoutOf(module, file).functions });
  }
  const text = Buffer.from(file).toString();
  const names = readSymbolMap(text);
  if (names) return { positions: NO_POSITIONS, names };
  try {
    return withNames(readSourceMap(text));
  } catch (error) {
    if (!(error instanceof DamagedDebugInfo)) throw error;
    return refuse(`not a usable source map, symbol map or module: ${error.message}`);
  }
}

/** How text from the map is to be shown. */
interface Display {
  name(symbol: string): string;
  path(path: string): string;
}

export class Symbolicator {
  /** How many frames lay in no function of the map, or in another one than they name. */
  misfits = 0;
  private readonly symbols: Symbols;

  /** `file` is a source map, a symbol map, or a module with names or line tables. */
  constructor(
    file: Uint8Array,
    private readonly display: Display,
  ) {
    this.symbols = readSymbols(file);
  }

  get buildId(): string | undefined {
    return this.symbols.buildId;
  }

  /** A frame in inlined code becomes several. A line that is no frame of this module comes back as it is. */
  rewrite(line: string): string {
    const frame = parseFrame(line);
    if (!frame) return line;
    const { positions, functions, names } = this.symbols;
    const { offset } = frame;
    let { index } = frame;
    if (functions && offset !== undefined) {
      const span = itemAt(functions, offset);
      if (!span || offset >= span.end || span.index !== (index ?? span.index)) {
        this.misfits++;
        return line;
      }
      index = span.index;
    }
    const row = offset === undefined ? undefined : itemAt(positions.rows, offset);
    const note = row?.merged ? MERGED_NOTE : '';
    const nameOf = (symbol = names.get(index ?? -1)): string | undefined => symbol && this.display.name(symbol);
    const frames = placesOf(row).map(({ source, line, column, name }) => {
      const place = `${this.display.path(pathOf(positions, source))}:${line}${column ? `:${column}` : ''}`;
      return frame.rewrite(nameOf(name) ?? frame.name, place);
    });
    if (frames.length === 0) frames.push(nameOf() ? frame.rewrite(nameOf(), undefined) : line);
    return frames.map((each) => each + note).join('\n');
  }
}
