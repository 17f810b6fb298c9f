import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { normalizePath } from '@rollup/pluginutils';
import type { Plugin as RollupPlugin } from 'rollup';
import type { Plugin, ResolvedConfig } from 'vite';
import { replaceFile, wasmFilesIn } from '../files.js';
import { Copies, splitQuery } from './copies.js';
import { Core, isDevelopmentEnvironment, NAME } from './core.js';
import { rewriteNewUrls } from './new-url.js';
import type { PluginOptions } from './options.js';
import { importHooks, outputFolder, reportHooks } from './rollup-hooks.js';

/** Optimizes the wasm in `vite build`. The dev server and development builds are left alone. */
function wasmfold(options: PluginOptions = {}): Plugin[] {
  const core = new Core(options);
  const copies = new Copies(core);
  let config: ResolvedConfig;

  /** Workers are builds of their own, which take only `worker.plugins`. Their files are reported by the main build. */
  const redirect = (): RollupPlugin => ({
    name: `${NAME}:redirect`,
    ...importHooks(copies, (context, path) => {
      context.addWatchFile(path);
      return true;
    }),
    transform: {
      order: 'pre',
      handler(code, id, options?: { ssr?: boolean }) {
        // Vite leaves `new URL` in server code as it is.
        if (options?.ssr) return undefined;
        return rewriteNewUrls(code, async (url) => {
          const [target, query] = splitQuery(url);
          const beside = resolve(dirname(id), target);
          const path = normalizePath(existsSync(beside) ? beside : ((await this.resolve(target, id))?.id ?? ''));
          const isPublic = config.publicDir !== '' && path.startsWith(`${config.publicDir}/`);
          const copy =
            !isPublic && (copies.isOriginal(path) ? await copies.make(path) : copies.originals.has(path) && path);
          if (!copy) return undefined;
          this.addWatchFile(path);
          return `${JSON.stringify(`./${normalizePath(relative(dirname(id), copy))}${query}`)}, import.meta.url`;
        });
      },
    },
    // The manifest is keyed by these names.
    generateBundle: {
      order: 'pre',
      handler(_output, bundle) {
        for (const file of Object.values(bundle)) {
          if (file.type === 'asset') file.originalFileNames = file.originalFileNames.map(originalName);
        }
      },
    },
  });

  function originalName(name: string): string {
    const original = copies.originals.get(normalizePath(resolve(core.root, name)));
    return original ? core.nameOf(original) : name;
  }

  /** A module that is imported dynamically gets a chunk, which the manifest knows by the module's id. */
  const manifest: RollupPlugin = {
    name: `${NAME}:manifest`,
    generateBundle: {
      order: 'post',
      handler(_output, bundle) {
        const { manifest } = config.build;
        const file = bundle[typeof manifest === 'string' ? manifest : '.vite/manifest.json'];
        if (file?.type !== 'asset') return;
        const restore = (_key: string, value: unknown): unknown =>
          typeof value === 'string' ? originalName(value) : value;
        const entries: Record<string, unknown> = JSON.parse(Buffer.from(file.source).toString(), restore);
        const ofCopies = Object.keys(entries).filter((name) => originalName(name) !== name);
        for (const name of ofCopies) {
          entries[originalName(name)] = entries[name];
          delete entries[name];
        }
        if (ofCopies.length > 0) file.source = JSON.stringify(entries, undefined, 2);
      },
    },
  };

  const publicFiles: RollupPlugin = {
    name: `${NAME}:public`,
    // Vite has copied the folder by now, and plugins that compress or hash the output have yet to run.
    generateBundle: {
      order: 'pre',
      async handler(output) {
        if (!existsSync(config.publicDir)) return;
        for (const name of wasmFilesIn(config.publicDir)) {
          const [source, target] = [join(config.publicDir, name), resolve(outputFolder(output), name)];
          const input = readFileSync(source);
          const wasCopied = target !== source && existsSync(target) && input.equals(readFileSync(target));
          if (wasCopied) replaceFile(target, await core.optimize(source, input));
        }
      },
    },
  };

  const main: Plugin = {
    name: NAME,
    config: () => ({ worker: { plugins: () => [redirect() as Plugin] } }),
    configResolved(resolved) {
      config = resolved;
      core.root = resolved.root;
      copies.folder = resolved.cacheDir;
    },
    ...(reportHooks(core, () => true) as Partial<Plugin>),
  };

  const apply: Plugin['apply'] = (_config, { command, mode }) =>
    command === 'build' && mode !== 'development' && !isDevelopmentEnvironment();
  return [redirect() as Plugin, publicFiles as Plugin, manifest as Plugin, main].map((plugin) => ({
    ...plugin,
    apply,
  }));
}

// `require()` gives the function, and so does its `default`.
wasmfold.default = wasmfold;

export { type PluginOptions, wasmfold as default, wasmfold as 'module.exports' };
