/**
 * Nests of handlers round a throw that often happens. Each handler logs its own number and does little else, so an
 * exception that goes to the wrong one is seen.
 */

import { functionType } from '#src/wasm/module.js';
import { O, op } from '#src/wasm/ops.js';
import { END, effect, get, i32, jump, type Label, named, type Part, set, type Tree } from '../tree.js';
import { inTurn } from './arithmetic.js';
import { log, returnOrTailCall } from './calls.js';
import { anyTag, caughtTypes, type Filter, openTable, raise, throwTag, Witnesses } from './exceptions.js';
import { reveal } from './reveal.js';
import type { Scope } from './scope.js';
import { consume } from './statements.js';
import { EXNREF } from './world.js';

class Nest {
  private readonly witnesses: Witnesses;
  private handlers = 0;

  constructor(private readonly scope: Scope) {
    this.witnesses = new Witnesses(scope);
  }

  /** The outermost layer takes everything, so that the call goes on. */
  outermost(): Tree {
    return effect(this.layer(this.scope.random.between(1, 2), true), this.witnesses.read(60));
  }

  private layer(depth: number, takesAll = false): Tree {
    const { scope } = this;
    const { random } = scope;
    if (depth < 0) return this.throwing();
    const tags: Filter['tag'][] = random.list(0, takesAll ? 2 : 1, () => anyTag(scope));
    if (takesAll || tags.length === 0 || random.percent(25)) tags.push(undefined);
    const filters = tags.map((tag) => ({
      tag,
      keepsException: scope.has('exnref') && !takesAll && random.percent(50),
    }));
    return effect(
      ...(scope.has('exnref') ? this.table(filters, depth, takesAll) : this.legacy(filters, depth, takesAll)),
    );
  }

  private throwing(): Tree {
    const { scope } = this;
    const { random, world, module } = scope;
    const { thrower = scope.index } = world;
    const { results } = functionType(module, thrower);
    const canCall = thrower < scope.index;
    const canTailCall = canCall && scope.has('tail-call') && world.allMatch(results, scope.signature.results);
    const often = (code: Part[]): Tree => effect(inTurn(scope, 1), scope.open(O.if), ...code, END);
    return random.choose(
      [3, () => often(throwTag(scope))],
      [scope.handlers.length > 0 && 8, () => often([jump(op('rethrow'), random.pick(scope.handlers))])],
      [canCall && 5, () => effect(inTurn(scope, 1), named('call', thrower), ...consume(scope, results))],
      [canTailCall && 6, () => often([inTurn(scope, 2), named('return_call', thrower)])],
      [scope.has('tail-call') && 1, () => often(returnOrTailCall(scope))],
      ['raise' in world.host && 3, () => effect(inTurn(scope, 1), named('call', world.host.raise))],
    );
  }

  private body(label: Label, depth: number): Part[] {
    const { scope, witnesses } = this;
    scope.tries.push(label);
    const after = scope.random.percent(30) ? [this.throwing()] : [];
    const parts = scope.inside([label], () => [
      witnesses.change(),
      this.layer(depth - 1),
      witnesses.change(),
      ...after,
    ]);
    scope.tries.pop();
    return parts;
  }

  private handler(filter: Filter, isOutermost: boolean): Part[] {
    const { scope, witnesses } = this;
    const { random } = scope;
    const shown = caughtTypes(scope, { ...filter, keepsException: false }).map((type) => scope.destination(type));
    const kept = filter.keepsException ? scope.newLocal(EXNREF) : undefined;
    const takes = [...shown, ...(kept === undefined ? [] : [kept])].toReversed().map(set);
    const passOn = (): Part[] => {
      if (kept !== undefined) return [get(kept), named('throw_ref')];
      return scope.handlers.length > 0 ? [jump(op('rethrow'), random.pick(scope.handlers))] : raise(scope);
    };
    const number = this.handlers++;
    const nested = !isOutermost && number < 4 && random.percent(30) ? [this.layer(0)] : [];
    const rest = !isOutermost && random.percent(60) ? [witnesses.change(), effect(...passOn())] : [];
    return [
      ...takes,
      log(i32(100 + number)),
      ...shown.slice(0, 1).map((local) => reveal(scope, local)),
      witnesses.read(50),
      ...nested,
      ...rest,
    ];
  }

  private legacy(filters: Filter[], depth: number, takesAll: boolean): Part[] {
    const { scope } = this;
    const { random } = scope;
    const label = scope.open(O.try);
    const body = this.body(label, depth);
    if (!takesAll && random.percent(depth === 0 ? 50 : 20)) {
      const target = random.pick([...scope.tries.slice(-2), ...scope.tries.slice(-2, -1), random.pick(scope.labels)]);
      return [label, ...body, { ...jump(O.delegate, target), closes: true }];
    }
    scope.handlers.push(label);
    const handlers = filters.flatMap((filter) => [
      filter.tag === undefined ? named('catch_all') : named('catch', filter.tag),
      ...this.handler(filter, takesAll),
    ]);
    scope.handlers.pop();
    return [label, ...body, ...handlers, END];
  }

  private table(filters: Filter[], depth: number, takesAll: boolean): Part[] {
    const { scope } = this;
    const done = scope.open(O.block);
    const blocks = filters.map((filter) => scope.open(O.block, caughtTypes(scope, filter)));
    const [opener, label] = openTable(
      scope,
      filters.map((filter, at) => [filter, blocks[at]]),
    );
    const body = this.body(label, depth);
    const handlers = filters.flatMap((filter) => [jump(O.br, done), END, ...this.handler(filter, takesAll)]);
    return [done, ...blocks.toReversed(), opener, label, ...body, END, ...handlers, END];
  }
}

export function exceptionHazard(scope: Scope): Tree {
  scope.budget -= 10;
  scope.branches++;
  return new Nest(scope).outermost();
}
