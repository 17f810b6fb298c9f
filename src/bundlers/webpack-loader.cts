/**
 * Hands webpack or Rspack the optimized bytes before any other loader, hash or inlining sees the file. It is CommonJS
 * because webpack requires its loaders.
 */
type Context = import('webpack').LoaderContext<{ core: import('./core.js').Core }>;

async function load(this: Context, input: Buffer): Promise<Buffer> {
  // The bundler's cache knows neither our options nor our version, and would skip the budget. Ours makes this cheap.
  this.cacheable(false);
  return Buffer.from(await this.getOptions().core.optimize(this.resourcePath, input));
}

load.raw = true;

export = load;
