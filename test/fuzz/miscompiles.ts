/** Tests the checker on outputs that are damaged but still valid. It must never call one equal that runs differently. */
import { Budget, Unliftable } from '#src/ir/budget.js';
import { lift } from '#src/lift/lift.js';
import { optimizeWith } from '#src/optimize.js';
import { readModule } from '#src/program/read.js';
import { FunctionCheck, formOfCode, formOfSsa } from '#src/verify/check-function.js';
import { hintsFor } from '#src/verify/glue/hints-for-checker.js';
import { withinModule } from '#src/verify/module/sides.js';
import { decodeBody } from '#src/wasm/decode-code.js';
import { isObservable } from '#src/wasm/effects.js';
import { encodeBody } from '#src/wasm/encode-code.js';
import { encodeModule } from '#src/wasm/encode-module.js';
import { type Body, constInstr, type Instr, indexed, plain, withFields, zeroBits } from '#src/wasm/instr.js';
import { firstBodyIndex, functionType, type Module } from '#src/wasm/module.js';
import { isNumberConstant, O, OPS } from '#src/wasm/ops.js';
import { signatureOf } from '#src/wasm/signature.js';
import { validateModule } from '#src/wasm/validate/validate-module.js';
import { difference } from '../support/behaviour.js';
import { encodeProgram, generateProgram } from './generate/program.js';
import { DEFAULT_SIZE } from './programs.js';
import { Random } from './random.js';

/** So many seeds in a row damage the output of one program. */
const SEEDS_PER_PROGRAM = 20;

interface Site {
  module: Module;
  body: Body;
  at: number;
  each: Instr;
  /** The index of the first local that a damage adds. */
  spare: number;
  random: Random;
}

const replacing = ({ body, at }: Site, ...code: Instr[]): Body => ({
  ...body,
  code: body.code.toSpliced(at, 1, ...code),
});
const withIndex = (site: Site, count: number): Body =>
  replacing(site, withFields(site.each, { index: site.random.below(count) }));

/** Where the statement that ends before `end` starts, if it is a straight run of instructions. */
function statementStart({ module, body }: Site, end: number): number | undefined {
  for (let at = end - 1, needed = 0; at >= 0; at--) {
    const signature = signatureOf(body.code[at], module);
    if (!signature || signature.results.length > needed) return undefined;
    needed += signature.params.length - signature.results.length;
    if (needed === 0) return at;
  }
  return undefined;
}

const DAMAGES: Record<string, (site: Site) => Body | false | undefined> = {
  'swapped operands'(site) {
    const [first, second] = signatureOf(site.each, site.module)?.params.slice(-2) ?? [];
    if (first === undefined || first !== second) return undefined;
    const [a, b] = [site.spare, site.spare + 1];
    const swap = [indexed(O.localSet, a), indexed(O.localSet, b), indexed(O.localGet, a), indexed(O.localGet, b)];
    return { code: replacing(site, ...swap, site.each).code, locals: [...site.body.locals, first, first] };
  },
  'another local': (site) => site.each.op.space === 'local' && withIndex(site, site.spare),
  'another constant'(site) {
    const { op, constant } = site.each;
    const bit = site.random.pick([0, 0, 1, 3, 7, 16, 31]);
    const flipped = typeof constant === 'bigint' ? constant ^ (1n << BigInt(bit)) : constant ^ (1 << bit);
    return isNumberConstant(op) && replacing(site, withFields(site.each, { constant: flipped }));
  },
  'another offset': (site) =>
    site.each.op.width > 0 &&
    replacing(site, withFields(site.each, { constant: Number(site.each.constant) + site.random.pick([1, 4, 65_536]) })),
  'another label': (site) => site.each.op.space === 'label' && withIndex(site, 4),
  'another callee': (site) => site.each.op.space === 'func' && withIndex(site, site.module.functions.length),
  'another global, tag or type': (site) => /global|tag|type/.test(`${site.each.op.space}`) && withIndex(site, 8),
  'another instruction'(site) {
    const { op } = site.each;
    const alike = OPS.filter(
      (other) =>
        other.signature &&
        other.immediate === op.immediate &&
        JSON.stringify(other.signature) === JSON.stringify(op.signature),
    );
    return alike.length > 1 && replacing(site, withFields(site.each, { op: site.random.pick(alike) }));
  },
  'a dropped effect or trap'(site) {
    const signature = isObservable(site.each.op.effects) && signatureOf(site.each, site.module);
    if (site.each.op === O.refAsNonNull || site.each.op.name.startsWith('ref.cast')) return replacing(site);
    return (
      signature &&
      replacing(
        site,
        ...signature.params.map(() => plain(O.drop)),
        ...signature.results.map((type) => constInstr(type, zeroBits(type))),
      )
    );
  },
  'reordered statements'(site) {
    const { body, at } = site;
    const middle = statementStart(site, at);
    const start = middle && statementStart(site, middle);
    if (start === undefined || !middle) return undefined;
    return {
      ...body,
      code: body.code.toSpliced(start, at - start, ...body.code.slice(middle, at), ...body.code.slice(start, middle)),
    };
  },
};

function damage(module: Module, random: Random): { func: number; damaged: Module; kind: string } | undefined {
  const first = firstBodyIndex(module);
  const bodies = module.bodies.map(decodeBody);
  const places = bodies.flatMap(({ code }, place) => code.map((_, at) => [place, at]));
  for (let tries = 0; tries < 2000 && places.length > 0; ) {
    const [kind, apply] = random.pick(Object.entries(DAMAGES));
    for (const end = tries + 100; tries < end; tries++) {
      const [place, at] = random.pick(places);
      const body = bodies[place];
      const spare = functionType(module, first + place).params.length + body.locals.length;
      try {
        const result = apply({ module, body, at, each: body.code[at], spare, random });
        const bytes = result && encodeBody(result);
        if (!bytes || Buffer.compare(bytes, module.bodies[place]) === 0) continue;
        const damaged = { ...module, bodies: module.bodies.with(place, bytes) };
        validateModule(damaged);
        return { func: first + place, damaged: readModule(encodeModule(damaged)).module, kind };
      } catch {
        // Not valid.
      }
    }
  }
  return undefined;
}

/** Whether the lowering check, or the one that follows the SSA passes, takes the two forms of a function as equal. */
function isShownEqual(before: Module, after: Module, features: Parameters<typeof lift>[3], func: number): boolean {
  const check = new FunctionCheck(withinModule(before, before, features), { before: func, after: func });
  const bodies = [before, after].map((module) => module.bodies[func - firstBodyIndex(module)]);
  const [left, right] = bodies.map((bytes) => formOfCode(bytes, func, before));
  if (!check.whyNotShown(left, right, 'rewritten')) return true;
  try {
    const [first, second] = bodies.map((bytes) => {
      const ssa = lift(decodeBody(bytes), functionType(before, func), before, features, new Budget(bytes.length));
      return formOfSsa(ssa, before, hintsFor(ssa));
    });
    return !check.whyNotShown(first, second, 'optimized');
  } catch (error) {
    if (error instanceof Unliftable) return false;
    throw error;
  }
}

async function optimizedProgram(seed: number) {
  const program = generateProgram(seed, DEFAULT_SIZE);
  const { bytes } = await optimizeWith(encodeProgram(program), {
    fallbacks: false,
    jobs: 1,
    effort: seed % 2 ? 'fast' : 'normal',
  });
  return { seed, calls: program.calls, bytes, ...readModule(bytes) };
}

let latest: Awaited<ReturnType<typeof optimizedProgram>> | undefined;
export const tally = { damaged: 0, shownEqual: 0 };

/** `judge` is the checker, which a test of this test replaces. */
export async function checkMiscompile(seed: number, judge = isShownEqual): Promise<string | undefined> {
  const programSeed = Math.floor(seed / SEEDS_PER_PROGRAM);
  if (latest?.seed !== programSeed) latest = await optimizedProgram(programSeed);
  const { module, features, bytes, calls } = latest;
  const found = damage(module, new Random(seed));
  if (!found) return undefined;
  tally.damaged++;
  if (!judge(module, found.damaged, features, found.func)) return undefined;
  tally.shownEqual++;
  const detail = await difference(bytes, encodeModule(found.damaged), calls);
  return detail && `miscompile ${seed}: function ${found.func} with ${found.kind} was shown equal, but ${detail}`;
}
