/** Runs two modules side by side and finds the first thing that a host could tell them apart by. */
import { createContext, Script } from 'node:vm';
import type { Call } from './generate/program.js';

const WATCHED_WORDS = 16;
const HANG_MILLISECONDS = 400;

class HostError extends Error {}

const show = (value: unknown): string => (Object.is(value, -0) ? '-0' : String(value));

/** An instance, with imports that record their calls and all the state that they can see. */
class Run {
  private readonly exports: WebAssembly.Exports;
  private readonly memory: WebAssembly.Memory;
  private readonly globals: [string, WebAssembly.Global][];
  private events: string[] = [];

  constructor(module: WebAssembly.Module, importsMemory: boolean) {
    const memory = importsMemory ? new WebAssembly.Memory({ initial: 1, maximum: 2 }) : undefined;
    // A memory from outside need not start as zeros.
    if (memory) new Uint8Array(memory.buffer).fill(0xa5);
    const log = (value: number | bigint): void => this.record(`log(${value})`);
    const host = { log, log64: log, meddle: (value: number) => this.meddle(value), ...(memory && { memory }) };
    this.exports = new WebAssembly.Instance(module, { host }).exports;
    this.memory = memory ?? (this.exports.memory as WebAssembly.Memory);
    const globals = Object.entries(this.exports).filter(([, each]) => each instanceof WebAssembly.Global);
    this.globals = (globals as [string, WebAssembly.Global][]).sort(([a], [b]) => a.localeCompare(b));
  }

  get bytes(): Buffer {
    return Buffer.from(this.memory.buffer);
  }

  /** What the host saw, in order. All traps look alike, since two that have no write between them may change places. */
  call({ name, args }: Call): string[] {
    this.events = [];
    try {
      this.record(`returned ${[(this.exports[name] as CallableFunction)(...args)].flat().map(show)}`);
    } catch (error) {
      if (error instanceof WebAssembly.RuntimeError) this.record('trapped');
      else this.record(`threw ${error instanceof Error ? error.message : 'its own exception'}`);
    }
    return this.events;
  }

  private record(event: string): void {
    const words = new Int32Array(this.memory.buffer, 0, WATCHED_WORDS);
    const hash = words.reduce((sum, word) => (Math.imul(sum, 31) + word) | 0, 0);
    const globals = this.globals.map(([name, global]) => ` ${name}=${show(global.value)}`).join('');
    this.events.push(`${event} with memory#${hash}${globals}`);
  }

  /** Writes memory and a global, and sometimes throws. */
  private meddle(value: number): number {
    this.record(`meddle(${value})`);
    const words = new Int32Array(this.memory.buffer, 0, WATCHED_WORDS);
    for (let at = 0; at < WATCHED_WORDS; at++) words[at] += at + 1;
    if (this.exports.g0) (this.exports.g0 as WebAssembly.Global).value += 3;
    if ((words[0] + value) % 7 === 3) throw new HostError('from the host');
    return (value + words[1]) & 7;
  }
}

function firstDifference(before: Run, after: Run, calls: Call[]): string | undefined {
  for (const call of calls) {
    const [expected, actual] = [before.call(call), after.call(call)];
    const where = `${call.name}(${call.args.map(show).join(', ')})`;
    const at = expected.findIndex((event, position) => event !== actual[position]);
    if (at >= 0) return `${where}, event ${at}\n  before: ${expected[at]}\n  after:  ${actual[at]}`;
    const [wanted, found] = [before.bytes, after.bytes];
    if (wanted.equals(found)) continue;
    return `${where} leaves memory different at ${wanted.findIndex((byte, address) => byte !== found[address])}`;
  }
  return undefined;
}

const context = createContext();
const callTask = new Script('task()');

/** Undefined if the two behave alike. */
export function difference(before: Uint8Array, after: Uint8Array, calls: Call[]): string | undefined {
  const [original, optimized] = [before, after].map((bytes) => new WebAssembly.Module(bytes as BufferSource));
  const importsMemory = WebAssembly.Module.imports(original).some(({ kind }) => kind === 'memory');
  context.task = () => firstDifference(new Run(original, importsMemory), new Run(optimized, importsMemory), calls);
  for (let timeout = HANG_MILLISECONDS; ; timeout *= 2) {
    const start = process.cpuUsage();
    try {
      return callTask.runInContext(context, { timeout });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
      // On a busy machine the time may have passed without the program getting any of it.
      if (process.cpuUsage(start).user > 1000 * HANG_MILLISECONDS) return 'it never returns';
    }
  }
}
