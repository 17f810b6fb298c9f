/** Hands webpack or Rspack the optimized bytes before any other loader, hash or inlining sees the file. */
import type { LoaderContext } from 'webpack';
import type { Core } from './core.js';

export const raw = true;

export default async function load(this: LoaderContext<{ core: Core }>, input: Buffer): Promise<Buffer> {
  // The bundler's cache knows neither our options nor our version, and would skip the budget. Ours makes this cheap.
  this.cacheable(false);
  return Buffer.from(await this.getOptions().core.optimize(this.resourcePath, input));
}
