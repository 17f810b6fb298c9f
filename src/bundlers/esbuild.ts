import { readFileSync } from 'node:fs';
import { extname } from 'node:path';
import type { Plugin, PluginBuild } from 'esbuild';
import { Core, isDevelopmentEnvironment, NAME } from './core.js';
import type { PluginOptions } from './options.js';

/** Optimizes the wasm in an esbuild build, unless `NODE_ENV` is, or is defined as, `development`. */
function wasmfold(options: PluginOptions = {}): Plugin {
  return { name: NAME, setup: (build) => attach(build, new Core(options)) };
}

function attach(build: PluginBuild, core: Core): void {
  const { absWorkingDir, define, loader, logLevel = 'info' } = build.initialOptions;
  const nodeEnv = define?.['process.env.NODE_ENV'];
  if (nodeEnv === undefined ? isDevelopmentEnvironment() : nodeEnv.includes('development')) return;
  core.root = absWorkingDir ?? core.root;
  // It lists the wasm that other plugins load.
  build.initialOptions.metafile = true;
  const loaded = new Set<string>();

  build.onLoad({ filter: /\.wasm$/i, namespace: 'file' }, async ({ path, with: attributes }) => {
    // With no loader, the file is meant for another plugin.
    const isBytes = attributes.type === 'bytes';
    if (!isBytes && !loader?.[extname(path)]) return undefined;
    loaded.add(core.nameOf(path));
    const contents = await core.optimize(path, readFileSync(path));
    return { contents, loader: isBytes ? 'binary' : 'default', watchFiles: [path] };
  });

  build.onEnd(async ({ metafile }) => {
    for (const input of Object.keys(metafile?.inputs ?? {})) {
      // An input is written `namespace:path?query with { … }`.
      const [, path] = /^(?:[\w-]{2,}:)?(.*\.wasm)(?:[?#].*| with \{.*)?$/i.exec(input) ?? [];
      if (path && !loaded.has(core.nameOf(path))) core.missed(path);
    }
    const { info, warnings, errors } = await core.takeMessages();
    // esbuild takes only warnings and errors from a plugin, so these lines go where its own log goes.
    if (['verbose', 'debug', 'info'].includes(logLevel)) for (const text of info) console.error(`[${NAME}] ${text}`);
    return { warnings: warnings.map((text) => ({ text })), errors: errors.map((text) => ({ text })) };
  });
}

// `require()` gives the function, and so does its `default`.
wasmfold.default = wasmfold;

export { type PluginOptions, wasmfold as default, wasmfold as 'module.exports' };
