/**
 * What the passes across functions look for, and near misses: flags that guard only themselves, functions that run once,
 * unused calls, similar functions, and segments that are mostly zeros or only dropped. They get an export of their own.
 */
import { constInstr, type Instr, instr } from '#src/wasm/instr.js';
import { PAGE_BYTES } from '#src/wasm/module.js';
import { O, type Op } from '#src/wasm/ops.js';
import { I32, I64, type ValType, VOID } from '#src/wasm/types.js';
import { END, effect, get, i32, jump, type Label, named, type Part, type Tree, tree, value } from '../tree.js';
import type { GeneratedBody } from './bodies.js';
import type { World } from './world.js';

const open = (op: Op): Label => ({ opener: instr(op, VOID), carries: [] });
const call = (func: number): Instr => named('call', func);
const when = (condition: Part[], ...code: Part[]): Tree => effect(...condition, open(O.if), ...code, END);

class Idioms {
  readonly bodies: GeneratedBody[] = [];

  constructor(private readonly world: World) {}

  define(params: ValType[], results: ValType[], code: (outermost: Label) => Part[]): number {
    const { module } = this.world;
    const outermost = { opener: undefined, carries: results };
    this.bodies.push({ locals: [], outermost, code: tree(results, ...code(outermost)) });
    return module.functions.push(this.world.typeIndex({ params, results })) - 1;
  }

  log(...code: Part[]): Tree {
    return effect(value(I32, ...code), call(this.world.host.log));
  }

  /** It depends on the first parameter. */
  condition(): Part[] {
    return [value(I32, get(0), i32(1 << this.world.random.below(3)), named('i32.and'))];
  }

  /** Runs the statement always, on some paths, or in a block that may be left before it. */
  placed(statement: Tree): Tree {
    const block = open(O.block);
    return this.world.random.choose(
      [4, () => statement],
      [2, () => when(this.condition(), statement)],
      [1, () => when(this.condition(), statement, named('else'), statement)],
      [1, () => effect(block, ...this.condition(), jump(O.brIf, block), statement, END)],
    );
  }

  private flag(): { read: Instr; write: (...code: Part[]) => Tree } {
    const { random, module } = this.world;
    const index = module.globals.push({ type: I32, mutable: true, init: [i32(Number(random.percent(10))), END] }) - 1;
    if (random.percent(10)) module.exports.push({ name: `flag${index}`, kind: 'global', index });
    return {
      read: named('global.get', index),
      write: (...code) => effect(value(I32, ...code), named('global.set', index)),
    };
  }

  /** The ways to write "unless the flag is set", as the whole of a function. */
  private guarded(read: Instr, outermost: Label, code: Part[]): Tree {
    const block = open(O.block);
    return this.world.random.choose(
      [1, () => effect(when([read], named('return')), ...code)],
      [1, () => effect(read, jump(O.brIf, outermost), ...code)],
      [1, () => effect(block, read, jump(O.brIf, block), ...code, END)],
      [1, () => when([read, named('i32.eqz')], ...code)],
    );
  }

  private rarely(code: Tree): Tree[] {
    return this.world.random.percent(12) ? [code] : [];
  }

  selfGuardingFlag(): Tree[] {
    const { read, write } = this.flag();
    const guard = this.define([I32], [], (outermost) => [
      this.guarded(read, outermost, [write(i32(1)), ...this.rarely(this.log(i32(7)))]),
      ...this.rarely(this.log(get(0))),
    ]);
    const count = write(read, get(0), named('i32.add'));
    const divide = write(i32(1), read, i32(1), named('i32.sub'), named('i32.div_u'));
    return [
      effect(get(0), call(guard)),
      count,
      when([read], write(get(0))),
      ...this.rarely(this.log(read)),
      ...this.rarely(divide),
    ];
  }

  runOnce(): Tree[] {
    const { random } = this.world;
    const { read, write } = this.flag();
    const work = random.list(1, 5, (at) => this.log(i32(100 + at)));
    const once = this.define([], [], (outermost) => [
      ...this.rarely(this.log(i32(98))),
      this.guarded(read, outermost, [write(i32(random.pick([1, 1, 1, 1, 1, 2, 0]))), ...work]),
      ...this.rarely(this.log(i32(99))),
    ]);
    return [...random.list(2, 5, () => effect(call(once))), ...this.rarely(write(random.pick([i32(0), get(0)])))];
  }

  unusedCalls(): Tree[] {
    const { random } = this.world;
    const step = (at: number): Part[] => [i32(1000 + at), named(random.pick(['i32.mul', 'i32.xor', 'i32.rotl']))];
    const mix = (): Part[] => random.list(4, 6, step).flat();
    const inner = this.define([I32], [I32], () => [
      ...this.rarely(this.log(get(0))),
      ...this.rarely(when(this.condition(), named('unreachable'))),
      value(I32, get(0), ...mix(), ...(random.percent(12) ? [get(0), named('i32.rem_u')] : [])),
    ]);
    const outer = this.define([I32], [I32], () => [value(I32, get(0), call(inner), ...mix(), call(inner))]);
    const unused = (): Tree => effect(value(I32, get(0)), call(random.pick([inner, outer])), named('drop'));
    return [...random.list(2, 4, unused), this.log(get(0), call(outer))];
  }

  similarFunctions(): Tree[] {
    const { random, host } = this.world;
    const callees = random.list(1, 3, (at) =>
      this.define([I32], [], () =>
        random.list(4 + at, 4 + at, (each) => this.log(get(0), i32(each), named('i32.sub'))),
      ),
    );
    const shared = random.list(6, 9, (at) => this.log(get(0), i32(at + 3), named('i32.mul')));
    return random
      .list(2, 5, () => {
        const callee = random.pick([host.log, ...callees]);
        const own = [
          effect(get(0), call(callee)),
          this.log(i32(random.pick([5, 5, 70000, -1]))),
          effect(get(0), call(callee)),
        ];
        return this.define([I32], [], () => [...shared, ...own, ...this.rarely(this.log(get(0)))]);
      })
      .flatMap((func) => [effect(get(0), call(func)), effect(i32(3), call(func))]);
  }

  passiveSegment(): Tree[] {
    const { random, module } = this.world;
    const run = (): number[] =>
      random.percent(50) ? random.list(1, 6, () => random.below(256)) : random.list(1, 400, () => 0);
    const bytes = Uint8Array.from(random.list(2, 6, run).flat());
    const segment = module.data.push({ mode: 'passive', memory: 0, offset: undefined, bytes }) - 1;
    module.hasDataCount = true;
    const memory = random.below(module.memories.length);
    const isWide = module.memories[memory].addressType === I64;
    const copy = (): Tree => {
      const start = random.percent(60) ? 0 : random.below(bytes.length);
      const length = random.percent(70)
        ? bytes.length - start + Number(random.percent(5))
        : random.below(bytes.length - start);
      const at = random.pick([0, 16, 16, 100, PAGE_BYTES - length, PAGE_BYTES - length + 1, -8]);
      const address = random.percent(50)
        ? [isWide ? constInstr(I64, BigInt(at)) : i32(at)]
        : [...this.condition(), i32(at), named('i32.add'), ...(isWide ? [named('i64.extend_i32_s')] : [])];
      return effect(...address, i32(start), i32(length), named('memory.init', segment, memory));
    };
    return [...random.list(0, 2, copy), ...random.list(0, 1, () => effect(named('data.drop', segment)))];
  }
}

/** Appends functions to the module, and gives their bodies. */
export function generateIdioms(world: World): GeneratedBody[] {
  const { random, module } = world;
  const idioms = new Idioms(world);
  const draw = (): Tree[] =>
    random.choose(
      [2, () => idioms.selfGuardingFlag()],
      [2, () => idioms.runOnce()],
      [2, () => idioms.unusedCalls()],
      [2, () => idioms.similarFunctions()],
      [world.has('bulk-memory') && 4, () => idioms.passiveSegment()],
    );
  const statements: Tree[] = [];
  for (const each of random.list(1, 3, draw).flat())
    statements.splice(random.between(0, statements.length), 0, idioms.placed(each));
  module.exports.push({ name: 'idioms', kind: 'func', index: idioms.define([I32], [], () => statements) });
  if (module.start === undefined && random.percent(20))
    module.start = idioms.define([], [], () => [
      random.percent(70) ? effect(i32(1), named('drop')) : idioms.log(i32(1)),
    ]);
  module.bodies.push(...idioms.bodies.map(() => new Uint8Array()));
  return idioms.bodies;
}
