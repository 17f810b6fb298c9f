import type { RspackPluginInstance } from '@rspack/core';
import type { PluginOptions } from './options.js';
import { webpackPlugin } from './webpack-plugin.js';

/** Optimizes the wasm in an Rspack build, unless its mode is `development`. */
function wasmfold(options: PluginOptions = {}): RspackPluginInstance {
  return webpackPlugin(options);
}

// `require()` gives the function, and so does its `default`.
wasmfold.default = wasmfold;

export { type PluginOptions, wasmfold as default, wasmfold as 'module.exports' };
