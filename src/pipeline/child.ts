/** The process that a library call gets. It passes on what the run's thread says, and ends with its parent. */
import type { FileJob } from './optimize-file.js';
import { startThread } from './start-thread.js';
import type { Message } from './thread.js';

const send = (message: Message): unknown => process.send?.(message);

process.once('message', (job: FileJob) => {
  startThread({ job: { ...job, ownsProcess: true } })
    .on('message', send)
    .on('error', (fault) => send({ fault }));
});
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
