/** For `require()` on a Node that cannot load an ES module at once. esbuild waits for `setup`. */
type PluginOptions = import('../options.js').PluginOptions;

function wasmfold(options?: PluginOptions): import('esbuild').Plugin {
  return { name: 'wasmfold', setup: async (build) => (await import('../esbuild.js')).default(options).setup(build) };
}

wasmfold.default = wasmfold;

export = wasmfold;
