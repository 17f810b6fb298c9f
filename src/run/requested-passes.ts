/** The Binaryen passes that the user named, such as `--asyncify`. No other pass of Binaryen's runs. */
import { runPasses } from '../../lowering/binaryen/run-passes.js';
import { InputError, messageOf } from '../support/errors.js';
import { decodeModule } from '../wasm/decode-module.js';
import { encodeModule } from '../wasm/encode-module.js';
import type { Module } from '../wasm/module.js';
import { markDuplicateNames, unmarkDuplicateNames } from './binaryen-names.js';
import type { Context } from './context.js';

const RUN_PASSES = new URL('../../lowering/binaryen/run-passes.js', import.meta.url).href;

/** Binaryen moves and rewrites custom sections, so it sees only the names. */
export async function runRequestedPasses(
  module: Module,
  { pool, settings, features }: Pick<Context, 'pool' | 'settings' | 'features'>,
): Promise<Module> {
  const bytes = encodeModule({
    ...module,
    customSections: markDuplicateNames(module).customSections.filter(({ name }) => name === 'name'),
  });
  const result = await pool
    .run(RUN_PASSES, runPasses, { bytes, features: [...features], settings })
    .then(decodeModule)
    .catch((error) => {
      throw new InputError(`could not run --${settings.firstPasses.join(' --')}: ${messageOf(error)}`);
    });
  const names = unmarkDuplicateNames(result).customSections.find(({ name }) => name === 'name');
  const customSections = module.customSections.flatMap((section) => {
    if (section.name !== 'name') return [section];
    return names ? [{ ...section, bytes: names.bytes }] : [];
  });
  return { ...result, customSections };
}
