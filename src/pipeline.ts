/** The stages, in order. */
import type { Measure } from './compress.js';
import type { Progress } from './options.js';
import type { Context } from './stages/context.js';
import { advance, handOut } from './stages/drafts.js';
import { openModule } from './stages/open.js';
import { packing } from './stages/packing.js';
import { optimizeByBestRecipe } from './stages/recipes.js';
import { strip } from './stages/strip.js';

export interface Run extends Pick<Context, 'settings' | 'pool' | 'report'> {
  measure: Measure;
  onProgress(progress: Progress): void;
}

export async function optimizeModule(input: Uint8Array, run: Run): Promise<Uint8Array> {
  const opened = await openModule(input, run);
  if (!opened) return input;
  const { start, features } = opened;
  const during = (stage: string, from: number, to: number): Context => {
    const progress = (fraction: number): void => run.onProgress({ stage, fraction: from + fraction * (to - from) });
    progress(0);
    return { ...run, features, progress };
  };

  // A spare core compresses the input for the check. A fast run's workers leave none until the output is compressed.
  if (run.pool.threads === 1 || run.settings.effort !== 'fast') void run.measure(start.bytes);
  const stripped = await advance(start, 'strip', strip, during('reading', 0, 0.05));
  // Packing may spend raw bytes to save compressed ones, but not the bytes that stripping saved.
  const rawLimit = stripped.bytes.length;
  const optimized = await optimizeByBestRecipe(stripped, during('optimizing', 0.05, 0.5), packing('fast', rawLimit));
  const packed = await advance(optimized, 'pack', packing(run.settings.effort, rawLimit), during('packing', 0.5, 0.9));
  return handOut(packed, start, during('checking', 0.9, 1), run.measure);
}
