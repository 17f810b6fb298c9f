import { encodeProgram, generateProgram } from '../fuzz/generate/program.js';
import { DEFAULT_SIZE } from '../fuzz/programs.js';
import { type Call, difference } from '../support/behaviour.js';
import { fixture } from '../support/fixtures.js';
import { callsFor, providerFor } from '../support/provider.js';
import { wat } from '../support/wat.js';

export interface Input {
  name: string;
  bytes: Uint8Array;
  /** How an output behaves otherwise, if it does. */
  differenceOf(output: Uint8Array): Promise<string | undefined>;
}

function inputOf(name: string, bytes: Uint8Array, calls: Call[], provider?: Uint8Array): Input {
  return { name, bytes, differenceOf: (output) => difference(bytes, output, calls, provider) };
}

const generated = new Map<number, Input>();

export function generatedInput(seed: number): Input {
  if (!generated.has(seed)) {
    const program = generateProgram(seed, DEFAULT_SIZE);
    generated.set(seed, inputOf(`program ${seed}`, encodeProgram(program), program.calls));
  }
  return generated.get(seed);
}

/** The fields of a module, or the path of a file under `fixtures/`. */
export async function writtenInput(source: string): Promise<Input> {
  const isFile = source.endsWith('.wat');
  const bytes = await wat(isFile ? fixture(source) : `(module ${source})`);
  return inputOf(isFile ? source : 'its own input', bytes, callsFor(bytes), providerFor(bytes));
}
