/** The second step of the build: all the code that our threads run, in one file. */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { rolldown } from 'rolldown';

const FILE = 'dist/src/pipeline/thread.bundle.js';

const bundle = await rolldown({
  input: './dist/src/pipeline/thread.js',
  platform: 'node',
  external: (id) => !id.startsWith('.') && !isAbsolute(id),
});
const [{ code }] = (await bundle.generate({ codeSplitting: false, comments: false })).output;
// Another command may be starting a thread from it.
if (!existsSync(FILE) || readFileSync(FILE, 'utf8') !== code) writeFileSync(FILE, code);
