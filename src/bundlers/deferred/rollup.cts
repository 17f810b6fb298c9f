/** For `require()` on a Node that cannot load an ES module at once. Rollup takes the promise of a plugin. */
type PluginOptions = import('../options.js').PluginOptions;

async function wasmfold(options?: PluginOptions): Promise<unknown> {
  return (await import('../rollup.js')).default(options);
}

wasmfold.default = wasmfold;

export = wasmfold;
