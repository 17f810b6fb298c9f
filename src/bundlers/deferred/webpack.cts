/** For `require()` on a Node that cannot load an ES module at once. webpack and Rspack read their rules once a run starts. */
type PluginOptions = import('../options.js').PluginOptions;

function wasmfold(options: PluginOptions = {}): import('webpack').WebpackPluginInstance {
  return {
    apply(compiler) {
      let attached: Promise<void> | undefined;
      const attach = (): Promise<void> =>
        (attached ??= import('../webpack-plugin.js').then(({ webpackPlugin }) =>
          webpackPlugin(options).apply(compiler),
        ));
      compiler.hooks.beforeRun.tapPromise('wasmfold', attach);
      compiler.hooks.watchRun.tapPromise('wasmfold', attach);
    },
  };
}

wasmfold.default = wasmfold;

export = wasmfold;
