/** Takes a module through the real wasm-opt, for the flags that we do not own. */

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readPositions } from '../../debug/read-positions.js';
import { writeMaps } from '../../debug/write-maps.js';
import { debugRequestFrom, type InternalOptions, wantsPositions } from '../../options.js';
import { renewBuildId } from '../../program/build-id.js';
import { mapCoreModules } from '../../program/component.js';
import { hasDebugInfo } from '../../program/custom-sections.js';
import { programOf } from '../../program/program.js';
import { readModule } from '../../program/read.js';
import { namesDataSegment } from '../../program/references.js';
import { sniff } from '../../program/sniff.js';
import { InputError, UnknownProposalError } from '../../support/errors.js';
import { decodeBody } from '../../wasm/decode-code.js';
import { encodeModule } from '../../wasm/encode-module.js';
import type { Module } from '../../wasm/module.js';
import { withFeatureFlags } from './features.js';
import { markDuplicateNames } from './names.js';
import { runWasmOpt } from './process.js';
import { isForWasmOpt, joinedSections, withSectionsRestored } from './sections.js';

interface FirstRun {
  args: readonly string[];
  options: InternalOptions;
  /** Where wasm-opt's standard output goes. */
  stdout: Parameters<typeof runWasmOpt>[1];
  warn(text: string): void;
}

interface Encoded {
  bytes: Uint8Array;
  sourceMap?: string;
}

function throughFiles({ bytes, sourceMap }: Encoded, args: readonly string[], { stdout, warn }: FirstRun): Encoded {
  const folder = mkdtempSync(join(tmpdir(), 'wasmfold-'));
  const [input, output, inputMap, outputMap] = ['in.wasm', 'out.wasm', 'in.map', 'out.map'].map((name) =>
    join(folder, name),
  );
  try {
    writeFileSync(input, bytes);
    if (sourceMap) writeFileSync(inputMap, sourceMap);
    const maps = sourceMap ? ['-ism', inputMap, '-osm', outputMap] : [];
    for (const line of runWasmOpt([input, '-o', output, ...maps, ...args], stdout)) {
      if (!line.includes('no passes specified')) warn(`wasm-opt: ${line.replace(/^warning: /, '')}`);
    }
    return { bytes: readFileSync(output), sourceMap: sourceMap && readFileSync(outputMap, 'utf8') };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Undefined if it uses a proposal that only wasm-opt may know. */
function unlessUnknown<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof UnknownProposalError) return undefined;
    throw error;
  }
}

/** A host without bulk memory refuses the data count section too. */
function needsDataCount({ hasDataCount, bodies }: Module): boolean {
  return hasDataCount && bodies.some((body) => decodeBody(body).code.some(namesDataSegment));
}

/** A source map for `file`, which is another encoding of the module in `from`. */
function moveMap(from: Encoded, module: Module, file: Uint8Array, warn: FirstRun['warn']): string | undefined {
  const positions = readPositions(module, from.bytes, from.sourceMap, warn);
  if (positions.rows.length === 0) return undefined;
  return writeMaps(programOf(module, from.bytes), file, positions, { outputSourceMap: true }).sourceMap;
}

function runOnModule(input: Encoded, run: FirstRun): Encoded {
  const { args, options, warn } = run;
  const read = unlessUnknown(() => readModule(input.bytes));
  if (!read) {
    const namesGo = options.strip || options.stripSections?.includes('name');
    return throughFiles(input, namesGo ? args : ['-g', ...args], run);
  }
  const { module, features } = read;
  if (options.keepDebugInfo && hasDebugInfo(module)) {
    throw new InputError(
      'cannot run wasm-opt, since the module must be left unchanged: its debug information is to be kept',
    );
  }
  const customSections = markDuplicateNames(module).customSections.filter(isForWasmOpt);
  const bytes = encodeModule({ ...module, customSections });
  const sourceMap = wantsPositions(debugRequestFrom(options)) ? moveMap(input, module, bytes, warn) : undefined;
  const keepNames = customSections.some(({ name }) => name === 'name') ? ['-g'] : [];
  const result = throughFiles({ bytes, sourceMap }, [...keepNames, ...withFeatureFlags(args, features)], run);
  const written = unlessUnknown(() => readModule(result.bytes).module);
  if (!written) return { ...result, bytes: renewBuildId(withSectionsRestored(module, result.bytes, warn)) };
  const joined = { hasDataCount: needsDataCount(written), customSections: joinedSections(module, written, warn) };
  const output = renewBuildId(encodeModule({ ...written, ...joined }));
  return { bytes: output, sourceMap: result.sourceMap && moveMap(result, written, output, warn) };
}

export async function runWasmOptFirst(input: Encoded, run: FirstRun): Promise<Encoded> {
  if (sniff(input.bytes) !== 'component') return runOnModule(input, run);
  return { bytes: await mapCoreModules(input.bytes, async (bytes) => runOnModule({ bytes }, run).bytes) };
}
