/** Runs tasks on worker threads, or in place for inputs too small to repay starting any. */
import { THREAD_OPTIONS } from './threads.js';

export interface Pool {
  /** How many tasks it runs at once. */
  threads: number;
  /**
   * Calls `task(input)`. The module at `url` must export `task` under its own name. Input and output are copied between
   * threads, so they must be plain data, and a task must not change its input. A `SharedArrayBuffer` is not copied.
   */
  run<Input, Output>(url: string, task: (input: Input) => Output | Promise<Output>, input: Input): Promise<Output>;
  close(): Promise<void>;
}

export const inlinePool: Pool = {
  threads: 1,
  run: async (_url, task, input) => task(input),
  close: async () => {},
};

export async function workerPool(threads: number): Promise<Pool> {
  const { Tinypool } = await import('tinypool');
  const workers = new Tinypool({ ...THREAD_OPTIONS, minThreads: threads, maxThreads: threads });
  return {
    threads,
    run: (url, task, input) => workers.run(input, { filename: url, name: task.name }),
    close: () => workers.destroy(),
  };
}
