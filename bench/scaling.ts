/** How time grows with the number of functions, the length of one, the targets of a `br_table`, and the data. */
import { writeFileSync } from 'node:fs';
import { Random } from '../test/fuzz/random.js';
import { times, wat } from '../test/support/wat.js';
import { scratchFile, wasmfold } from './commands.js';
import { seconds, Table } from './table.js';

const HOST = '(import "env" "host" (func $host (param i32) (result i32)))';

/** About 80 bytes of loads, calls, branches and a loop. */
function stretch(random: Random): string {
  const n = random.below(1000);
  const [a, b, c] = [0, 0, 0].map(() => 1 + random.below(7));
  return `
    (local.set ${a} (i32.add (i32.load offset=${(n * 4) % 400} (local.get 0)) (i32.mul (local.get ${b}) (i32.const ${n + 3}))))
    (block
      (br_if 0 (i32.eq (local.get ${a}) (i32.const ${n % 50})))
      (if (i32.and (local.get ${c}) (i32.const ${1 << (n % 9)}))
        (then (local.set ${b} (call $host (local.get ${a}))))
        (else (i32.store offset=${(n * 8) % 300} (local.get 0) (local.get ${b}))))
      (br_if 1 (i32.eqz (local.get ${b})))
      (loop
        (i32.store8 (local.get ${c}) (local.get ${a}))
        (br_if 0 (i32.lt_u (local.tee ${c} (i32.add (local.get ${c}) (i32.const 1))) (local.get ${b})))))`;
}

function withFunctions(functions: number, stretches: number): string {
  const random = new Random(1);
  const func = (index: number): string => {
    const body = times(stretches, () => stretch(random));
    return `(func (export "f${index}") (param i32) (result i32) (local ${'i32 '.repeat(7)}) (block ${body}) (local.get 1))`;
  };
  return `(module ${HOST} (memory 1) ${times(functions, func)})`;
}

/** An interpreter's loop, with a case for each target. */
function withTargets(count: number): string {
  const random = new Random(1);
  const step = (): string => `i32.const ${random.below(1000)} i32.${random.pick(['add', 'mul', 'xor', 'shl'])}`;
  const arm = (at: number): string =>
    `end local.get 1 ${step()} local.set 1 local.get 1 ${step()} call $host local.set 1 br ${count - 1 - at}`;
  return `(module ${HOST} (func (export "f") (param i32 i32) (result i32)
    loop local.get 0 call $host local.tee 0 i32.eqz if local.get 1 return end
    ${'block '.repeat(count)} local.get 0 br_table ${times(count, String)} ${times(count, arm)} end unreachable))`;
}

/** Words of text, tables of small numbers, and runs of zeros. */
function withData(bytes: number): string {
  const random = new Random(1);
  const words = Array.from({ length: 4000 }, () => random.below(2 ** 30).toString(36));
  const piece = (at: number): string => {
    const text = times(100, () => random.pick(words)).padEnd(704);
    const table = Array.from({ length: 64 }, () => `\\${(16 + random.below(48)).toString(16)}\\00\\00\\00`);
    return `"${text}${table.join('')}${'\\00'.repeat(at % 2 === 0 ? 80 : 0)}"`;
  };
  return `(module (memory (export "m") ${Math.ceil(bytes / 60_000)}) (data (i32.const 0) ${times(bytes / 1000, piece)}))`;
}

const KINDS: [label: string, size: number, textOf: (size: number) => string][] = [
  ['As many functions (500 to 5,000)', 500, (size) => withFunctions(size, 5)],
  ['As long a function (80 kB to 800 kB)', 1000, (size) => withFunctions(1, size)],
  ['As many targets of a `br_table` (6,000 to 60,000)', 6000, withTargets],
  ['As much data (1 MB to 10 MB)', 1e6, withData],
];

export async function measureScaling(): Promise<Table> {
  const table = new Table('Ten times', 'Before', 'After', 'Ratio', 'Fall-backs');
  for (const [at, [label, size, textOf]] of KINDS.entries()) {
    const runs = [];
    for (const each of [size, 10 * size]) {
      const path = scratchFile(`scaling-${at}-${each}.wasm`);
      writeFileSync(path, await wat(textOf(each)));
      runs.push(wasmfold(path));
    }
    const [small, large] = runs.map((run) => run.seconds);
    const fallbacks = runs.map(
      ({ report }) => report.fallbacks.length + report.functions.total - report.functions.lifted,
    );
    table.row(label, seconds(small), seconds(large), (large / small).toFixed(1), fallbacks.join(' and '));
  }
  return table;
}
