/** How time grows with the number of functions, and with the length of one. */
import { writeFileSync } from 'node:fs';
import { wat } from '../test/support/wat.js';
import { scratchFile, wasmfold } from './commands.js';
import { Table } from './table.js';

/** About 100 bytes of loads, calls, branches and a loop, different for each `n`. */
function stretch(n: number): string {
  const [a, b, c] = [n % 7, (n * 3 + 1) % 7, (n * 5 + 2) % 7].map((local) => local + 1);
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

async function secondsFor(functions: number, stretches: number): Promise<number> {
  const texts = Array.from({ length: functions }, (_, index) => {
    const body = Array.from({ length: stretches }, (_, at) => stretch(index * stretches + at)).join('');
    return `(func (export "f${index}") (param i32) (result i32) (local ${'i32 '.repeat(7)}) (block ${body}) (local.get 1))`;
  });
  const path = scratchFile(`scaling-${functions}-${stretches}.wasm`);
  writeFileSync(
    path,
    await wat(`(module (import "env" "host" (func $host (param i32) (result i32))) (memory 1) ${texts.join('')})`),
  );
  return wasmfold(path).seconds;
}

export async function measureScaling(): Promise<Table> {
  const table = new Table('Ten times', 'Before', 'After', 'Ratio');
  const rows: [string, number, number][] = [
    ['As many functions (200 to 2,000)', await secondsFor(200, 5), await secondsFor(2000, 5)],
    ['As long a function (40 kB to 400 kB)', await secondsFor(1, 500), await secondsFor(1, 5000)],
  ];
  for (const [label, small, large] of rows)
    table.row(label, `${small.toFixed(1)} s`, `${large.toFixed(1)} s`, (large / small).toFixed(1));
  return table;
}
