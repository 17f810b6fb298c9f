/** The tree of `try` regions, as the exceptional edges show it. */
import { append } from '../support/collections.js';
import { isExceptional } from './edges.js';
import { type Block, EXCEPTION, type Func, type Handler, Ir } from './ir.js';

export interface Region {
  /** In the order in which they are tried. */
  readonly handlers: Block[];
  /** Whether its last handler takes every exception. */
  readonly isExhaustive: boolean;
  /** Where the exceptions go that it does not take. Undefined if there are none, or if they leave the function. */
  parent: Region | undefined;
}

export class Regions {
  readonly all: Region[] = [];
  private readonly byNumber = new Map<number, Region>();
  private readonly children = new Map<Region, Region[]>();

  constructor(func: Func) {
    const tried = new Map<Region, Block | undefined>();
    for (const { handler, preds } of func.blocks) {
      if (!handler || this.byNumber.has(handler.region)) continue;
      const targets = preds[0].from.succs.map(({ to }) => to);
      const handlers = targets.filter((target) => target.handler?.region === handler.region);
      const last = handlers[handlers.length - 1];
      const region = { handlers, isExhaustive: last.handler?.tag === undefined, parent: undefined };
      this.byNumber.set(handler.region, region);
      this.all.push(region);
      tried.set(region, targets[targets.indexOf(last) + 1]);
    }
    for (const [region, next] of tried) {
      region.parent = next && this.of(next);
      if (region.parent) append(this.children, region.parent, region);
    }
  }

  of(handler: Block): Region {
    return this.byNumber.get((handler.handler as Handler).region) as Region;
  }

  /** The region whose handlers are the first to be tried when the block's terminator throws. */
  around({ succs }: Block): Region | undefined {
    const edge = succs.find(isExceptional);
    return edge && this.of(edge.to);
  }

  /** For a handler: those that must be written in the same `try`, or in one inside it. */
  tiedTo(block: Block): Block[] {
    if (!block.handler) return [];
    const region = this.of(block);
    const inner = (this.children.get(region) ?? []).map(({ handlers }) => handlers[0]);
    return block === region.handlers[0] ? [...region.handlers, ...inner] : [region.handlers[0]];
  }
}

/** The blocks that throw again what this one has caught. */
export function rethrowersOf({ first }: Block): Block[] {
  return first.op === Ir.received && first.instr.index === EXCEPTION
    ? first.users.map(({ block }) => block as Block)
    : [];
}
