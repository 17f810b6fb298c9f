/** How many threads this machine, or this container, can afford. */
import { readFileSync } from 'node:fs';
import { availableParallelism, totalmem } from 'node:os';

/** A little above what the corpus takes: for each thread, and for each byte of input. */
const THREAD_BYTES = 300e6;
const BYTES_PER_INPUT_BYTE = 100;

export interface Machine {
  cores: number;
  memoryBytes: number;
  /** The text of a file, or none if it cannot be read. */
  read(path: string): string;
}

const thisMachine = (): Machine => ({
  cores: availableParallelism(),
  memoryBytes: Math.min(totalmem(), process.constrainedMemory() || Infinity),
  read(path) {
    try {
      return readFileSync(path, 'utf8');
    } catch {
      return '';
    }
  },
});

/** The cores' worth of time that Linux grants, in either version of control groups. Node 20 does not ask. */
function cpuQuota({ read }: Machine): number {
  const own = /^0::(.*)$/m.exec(read('/proc/self/cgroup'))?.[1].split('/') ?? [''];
  const limits = [
    ...own.map((_, depth) => read(`/sys/fs/cgroup${own.slice(0, depth + 1).join('/')}/cpu.max`)),
    ['quota', 'period'].map((name) => read(`/sys/fs/cgroup/cpu/cpu.cfs_${name}_us`)).join(' '),
  ];
  const quotas = limits.map((text) => text.trim().split(/\s+/).map(Number)).map(([time, period]) => time / period);
  return Math.min(...quotas.filter((quota) => quota > 0));
}

export function defaultJobs(inputBytes: number, machine = thisMachine()): number {
  const byMemory = Math.floor((machine.memoryBytes - BYTES_PER_INPUT_BYTE * inputBytes) / THREAD_BYTES);
  return Math.max(1, Math.min(machine.cores, Math.ceil(cpuQuota(machine)), byMemory));
}
