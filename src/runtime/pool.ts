/**
 * Shares tasks among the calling thread and its workers. V8 compiles a task's code anew on every thread that runs it, so
 * a kind of task can be kept to some of the threads.
 */
import type { MessagePort, Worker } from 'node:worker_threads';

/** Input and output are copied between threads, so they must be plain data. A `SharedArrayBuffer` is not copied. */
export type Task<Input = never, Output = unknown, Common = never> = (
  input: Input,
  common: Common,
) => Output | Promise<Output>;

/** By the names that workers know them under. */
export type Tasks = Readonly<Record<string, Task>>;

/** Whether a thread may run a kind of task. Thread 0 is the caller's. */
export type Assignment = (task: Task, thread: number) => boolean;

interface Job {
  task: Task;
  input: unknown;
  common: unknown;
  resolve(output: unknown): void;
  reject(error: unknown): void;
}

interface Thread {
  worker: Worker | undefined;
  /** In the order in which they will end. */
  jobs: Job[];
  /** The last one that it was sent. */
  common: unknown;
}

type Request = { name: string; input: never; common?: never };
type Reply = { output: unknown } | { error: unknown };

/** The caller's thread hands out nothing while it works, so a worker has its next jobs at hand. */
const JOBS_PER_WORKER = 3;

async function replyTo(task: Task, input: unknown, common: unknown): Promise<Reply> {
  try {
    return { output: await task(input as never, common as never) };
  } catch (error) {
    return { error };
  }
}

export class Pool {
  private threads: Thread[] = [{ worker: undefined, jobs: [], common: undefined }];
  private mayRun: Assignment = () => true;
  /** The kind that came last is first, so that work which has begun is ended before more begins. */
  private readonly queues: { task: Task; jobs: Job[] }[] = [];

  /** It has no workers at first. Each must call `serveTasks` with the same `tasks`. */
  constructor(private readonly tasks: Tasks = {}) {}

  /** The number of threads, with the caller's. */
  get size(): number {
    return this.threads.length;
  }

  /** Starts or stops workers, and keeps the others with the code that V8 has compiled for them. */
  resize(size: number, mayRun: Assignment, start: (thread: number) => Worker): void {
    for (const { worker } of this.threads.splice(size)) void worker?.terminate();
    while (this.size < size) {
      const thread = { worker: start(this.size), jobs: [], common: undefined };
      thread.worker.on('message', (reply: Reply) => this.settle(thread, reply));
      thread.worker.on('error', (error) => this.lose(thread, error));
      this.threads.push(thread);
    }
    this.mayRun = mayRun;
  }

  /** A task must change neither its input nor `common`, which is copied only once for the jobs that share it. */
  run<Input, Output, Common = undefined>(
    task: Task<Input, Output, Common>,
    input: Input,
    common?: Common,
  ): Promise<Output> {
    if (!this.queues.some((queue) => queue.task === task)) this.queues.unshift({ task, jobs: [] });
    return new Promise((resolve, reject) => {
      this.queues.find((queue) => queue.task === task)?.jobs.push({ task, input, common, resolve, reject } as Job);
      this.dispatch();
    });
  }

  private dispatch(): void {
    for (let held = 0; held < JOBS_PER_WORKER; held++) {
      for (const [number, thread] of this.threads.entries()) {
        if (thread.jobs.length > held || (held > 0 && !thread.worker)) continue;
        // The last jobs of a kind go to whichever thread is free first.
        const spared = held > 0 ? this.threads.length - 1 : 0;
        const isOpen = ({ task, jobs }: (typeof this.queues)[number]): boolean =>
          jobs.length > (this.mayRun(task, 0) ? spared : 0) && this.mayRun(task, number);
        const job = this.queues.find(isOpen)?.jobs.shift();
        if (job) this.start(thread, job);
      }
    }
  }

  private start(thread: Thread, job: Job): void {
    const { task, input, common } = job;
    thread.jobs.push(job);
    if (!thread.worker) {
      // The workers' replies are read first.
      setImmediate(async () => this.settle(thread, await replyTo(task, input, common)));
      return;
    }
    const name = Object.keys(this.tasks).find((key) => this.tasks[key] === task);
    thread.worker.postMessage(common === thread.common ? { name, input } : { name, input, common });
    thread.common = common;
  }

  private settle(thread: Thread, reply: Reply): void {
    const job = thread.jobs.shift() as Job;
    if ('error' in reply) job.reject(reply.error);
    else job.resolve(reply.output);
    this.dispatch();
  }

  /** The others take over its kinds of task. */
  private lose(thread: Thread, error: unknown): void {
    this.threads = this.threads.filter((each) => each !== thread);
    this.mayRun = () => true;
    for (const job of thread.jobs) job.reject(error);
    this.dispatch();
  }
}

/** A worker's side of the pool. */
export function serveTasks(port: MessagePort, tasks: Tasks): void {
  let common: unknown;
  let previous = Promise.resolve();
  port.on('message', (request: Request) => {
    previous = previous.then(async () => {
      if ('common' in request) common = request.common;
      port.postMessage(await replyTo(tasks[request.name], request.input, common));
    });
  });
}
