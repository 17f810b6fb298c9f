/**
 * Prints how many instructions a default run on one module decodes, for each that the module has. V8 does the counting,
 * which has to start before the code is loaded, so this is a process of its own.
 */
import { readFileSync } from 'node:fs';
import { Session } from 'node:inspector/promises';

const session = new Session();
session.connect();
await session.post('Profiler.enable');
await session.post('Profiler.startPreciseCoverage', { callCount: true });

/** Since the last call. */
async function decodedInstructions(): Promise<number> {
  const { result } = await session.post('Profiler.takePreciseCoverage');
  const decoder = result.flatMap(({ functions }) => functions).find(({ functionName }) => functionName === 'readInstr');
  if (!decoder) throw new Error('readInstr was never called');
  return decoder.ranges[0].count;
}

const { settingsFrom } = await import('#src/options.js');
const { optimizeFile } = await import('#src/pipeline/optimize-file.js');
const { decodeBody } = await import('#src/wasm/decode-code.js');
const { decodeModule } = await import('#src/wasm/decode-module.js');

const input = readFileSync(process.argv[2]);
await optimizeFile({ input, settings: settingsFrom(), debug: {}, needsSizes: true }, () => {});
const decoded = await decodedInstructions();
console.log(decoded / decodeModule(input).bodies.reduce((sum, body) => sum + decodeBody(body).code.length, 0));
