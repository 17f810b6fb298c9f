/** Opens a size report that this or an earlier release saved. */

import { GOALS } from '../run/options.js';
import { InputError } from '../support/errors.js';
import { SKETCH_BYTES } from './fingerprint.js';
import type { FileSize, FunctionSize, SizeReport } from './model.js';

const HOW_TO_SAVE = 'save one with `wasmfold size FILE -o report.json`';

function isCount(value: unknown): boolean {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}

function isText(value: unknown): boolean {
  return typeof value === 'string';
}

function isListOf<T>(list: T[], isItem: (item: T) => boolean): boolean {
  return Array.isArray(list) && list.every((item) => item !== null && isItem(item));
}

function isFunction({ index, bytes, name = '', export: exported = '', shape, sketch }: FunctionSize): boolean {
  return (
    [index, bytes].every(isCount) &&
    [name, exported, shape, sketch].every(isText) &&
    Buffer.from(sketch, 'base64').length === SKETCH_BYTES
  );
}

function isFile({ path, sizes, sections, functions, warnings }: FileSize): boolean {
  return (
    isText(path) &&
    GOALS.every((size) => isCount(sizes?.[size])) &&
    isListOf(sections, ({ name, bytes }) => isText(name) && isCount(bytes)) &&
    isListOf(functions, isFunction) &&
    isListOf(warnings, isText)
  );
}

/** Whether the file was meant as a report, so that its faults are told in a report's terms. */
export function isSavedReport(path: string, bytes: Uint8Array): boolean {
  return /\.json$/i.test(path) || new TextDecoder().decode(bytes.subarray(0, 64)).trimStart().startsWith('{');
}

function parseJson(bytes: Uint8Array): Partial<SizeReport> {
  try {
    return Object(JSON.parse(new TextDecoder().decode(bytes)));
  } catch {
    throw new InputError(`${bytes.length === 0 ? 'the file is empty' : 'not valid JSON in UTF-8'}; ${HOW_TO_SAVE}`);
  }
}

export function openSavedReport(bytes: Uint8Array): FileSize[] {
  const { kind, version, files } = parseJson(bytes);
  if (kind !== 'size') throw new InputError(`not a size report; ${HOW_TO_SAVE}`);
  if (Number(version) > 1) throw new InputError(`a version ${version} size report needs a later release of wasmfold`);
  if (version !== 1 || !files || !isListOf(files, isFile))
    throw new InputError(`the size report is damaged; ${HOW_TO_SAVE}`);
  return files;
}
