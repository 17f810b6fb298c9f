/** Damaged files. Each must get a short error or be optimized, and the validator must agree with the engine's. */

import { optimizeWith } from '#src/optimize.js';
import { readModule } from '#src/program/read.js';
import { sniff } from '#src/program/sniff.js';
import { InputError } from '#src/support/errors.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { encodeModule } from '#src/wasm/encode-module.js';
import { MODULE_HEADER, splitSections } from '#src/wasm/sections.js';
import type { Feature } from '#src/wasm/types.js';
import { Writer } from '#src/wasm/writer.js';
import { ENGINE_HAS_WASM_3 } from '../support/behaviour.js';
import { fixture } from '../support/fixtures.js';
import { wat } from '../support/wat.js';
import { encodeProgram, generateProgram } from './generate/program.js';
import { optionsFor } from './programs.js';
import { Random } from './random.js';

const LONGEST_MESSAGE = 300;
const WASM_3: Feature[] = [
  'gc',
  'function-references',
  'exnref',
  'memory64',
  'multi-memory',
  'extended-const',
  'relaxed-simd',
];
const TELLING_BYTES = [
  0, 1, 2, 0x0b, 0x40, 0x60, 0x63, 0x64, 0x6f, 0x70, 0x7b, 0x7e, 0x7f, 0x80, 0xfb, 0xfc, 0xfd, 0xff,
];
const HUGE_COUNT = [0xff, 0xff, 0xff, 0xff, 0x0f];

/** Where V8 parts from the specification: it takes some invalid modules, and has limits of its own. */
const ENGINE_IS_LAX = /atomic access is not aligned|reserved byte is not zero|, at ref\.eq in/;
const ENGINE_IS_STRICT = /implementation limit|internal limit|actual alignment is 6[4-8] /;

const SAMPLES = await Promise.all(['sections', 'gc', 'proposals'].map((name) => wat(fixture(`fuzz/${name}.wat`))));
const PROGRAMS = Array.from({ length: 64 }, (_, seed) => encodeProgram(generateProgram(seed, 8)));

function damage(random: Random, original: Uint8Array): Uint8Array {
  const bytes = [...original];
  for (let edits = random.pick([1, 1, 1, 2, 4]); edits > 0; edits--) {
    const [at, from] = [random.below(bytes.length + 1), random.below(bytes.length + 1)];
    random.choose(
      [6, () => bytes.splice(at, 1, random.below(256))],
      [6, () => bytes.splice(at, 1, random.pick(TELLING_BYTES))],
      [6, () => bytes.splice(at, 1, bytes[at] ^ (1 << random.below(8)))],
      [4, () => bytes.splice(at, 1, bytes[at] + random.pick([1, -1]))],
      [3, () => bytes.splice(at, random.between(1, 4))],
      [3, () => bytes.splice(at, 0, ...bytes.slice(from, from + random.between(1, 6)))],
      [2, () => bytes.splice(at, 1, bytes[at] | 0x80, 0)],
      [2, () => bytes.splice(at, 1, ...HUGE_COUNT)],
      [1, () => bytes.splice(at)],
    );
  }
  return Uint8Array.from(bytes);
}

/** Most damage to a whole file only breaks its framing. This keeps the framing whole, so the damage is read. */
function damageSection(random: Random, original: Uint8Array): Uint8Array {
  const sections = splitSections(original);
  const at = random.below(sections.length);
  random.choose<unknown>(
    [12, () => sections.splice(at, 1, { ...sections[at], content: damage(random, sections[at].content) })],
    [1, () => sections.splice(at, 1)],
    [1, () => sections.splice(at, 0, random.pick(sections))],
  );
  const writer = new Writer();
  writer.bytes(MODULE_HEADER);
  for (const { id, content } of sections) {
    writer.byte(id);
    writer.sized(content);
  }
  return writer.finish();
}

function damageBody(random: Random, original: Uint8Array): Uint8Array {
  const module = decodeModule(original);
  const at = random.below(module.bodies.length);
  return encodeModule({ ...module, bodies: module.bodies.with(at, damage(random, module.bodies[at])) });
}

function mutant(seed: number): Uint8Array {
  const random = new Random(seed);
  const original = random.pick(random.percent(60) ? SAMPLES : PROGRAMS);
  return random.pick([damage, damageSection, damageSection, damageBody, damageBody])(random, original);
}

async function faultOf(bytes: Uint8Array, seed: number): Promise<string | undefined> {
  const engineAccepts = WebAssembly.validate(bytes as BufferSource);
  let features: Set<Feature>;
  try {
    if (sniff(bytes) === 'component') return undefined;
    ({ features } = readModule(bytes));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    if (error.message.length > LONGEST_MESSAGE || error.message.includes('\n')) return `a long error: ${error.message}`;
    return engineAccepts && !ENGINE_IS_LAX.test(error.message)
      ? `the engine accepts it, but: ${error.message}`
      : undefined;
  }
  if (!engineAccepts && (ENGINE_HAS_WASM_3 || !WASM_3.some((feature) => features.has(feature)))) {
    const refusal = await WebAssembly.compile(bytes as BufferSource).then(String, String);
    if (!ENGINE_IS_STRICT.test(refusal)) return `it was accepted, but: ${refusal}`;
  }
  // A mutant may loop for ever or show its NaNs, so it is not run. The optimizer's own check judges the output.
  await optimizeWith(bytes, optionsFor(seed));
  return undefined;
}

/** Undefined if the mutant of this seed is handled well, or else an account of the failure. */
export async function checkMutant(seed: number): Promise<string | undefined> {
  const bytes = mutant(seed);
  const fault = await faultOf(bytes, seed).catch((error) => `${error?.stack ?? error}`);
  return fault && `mutant ${seed}: ${fault}\n${Buffer.from(bytes).toString('hex')}`;
}
