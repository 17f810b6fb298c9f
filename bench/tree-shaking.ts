/** What `treeShake` saves in apps that use a part of a package, with each app's result checked in Chromium. */
import { isDeepStrictEqual } from 'node:util';
import { brotliCompressSync } from 'node:zlib';
import { wasmIn } from '../test/support/bundlers.js';
import { launchChromium } from '../test/support/chromium.js';
import { APPS, buildApp, projectFor } from '../test/support/partial-use.js';
import { answersOf } from '../test/support/site.js';
import { change, Table } from './table.js';

const functionExportCount = (bytes: Uint8Array): number =>
  WebAssembly.Module.exports(new WebAssembly.Module(bytes)).filter(({ kind }) => kind === 'function').length;

export async function measureTreeShaking(): Promise<Table> {
  const table = new Table(
    'App',
    'Glue',
    'Exports kept',
    'As published',
    'wasmfold',
    'With `treeShake`',
    'Change',
    'Result',
  );
  const folder = process.cwd();
  const browser = await launchChromium();
  try {
    for (const [app, glue] of Object.entries(APPS)) {
      const root = projectFor(app);
      // This glue reads the `value` of exported globals, and Vite hands it their numbers instead.
      const bundler = app === 'secp256k1' ? 'esbuild' : 'vite';
      const builds = [];
      for (const options of [null, { treeShake: false }, { treeShake: true }]) {
        builds.push((await buildApp(bundler, root, options)).files);
      }
      const modules = builds.map((files) => wasmIn(files)[0]);
      const sizes = modules.map((bytes) => brotliCompressSync(bytes).length);
      const isSame = isDeepStrictEqual(await answersOf(browser, builds[2]), await answersOf(browser, builds[0]));
      if (!isSame) process.exitCode = 1;
      const kept = `${functionExportCount(modules[2])} of ${functionExportCount(modules[0])}`;
      table.row(app, glue, kept, ...sizes, change(sizes[2] / sizes[1]), isSame ? 'same' : '**different**');
    }
  } finally {
    process.chdir(folder);
    await browser.close();
  }
  return table;
}
