/** Decides the side conditions of the rules for references. */
import { accessedBy, askedType, isCast, type ReferenceFacts, uncast } from '../../analysis/references.js';
import type { Func, Value } from '../../ir/ir.js';
import { neededType } from '../../ir/typing.js';
import { conflictsOf, Effect } from '../../wasm/effects.js';
import { heapOf, isNullable, notNull, orNull, refType, type ValType } from '../../wasm/types.js';
import type { Syntax } from '../language/syntax.js';
import { MAX_TRAP_DISTANCE, trapCanMove } from '../traps.js';
import type { Bindings } from './match.js';

/** A rule's match, at the instruction that it would replace. */
export interface Site extends Bindings {
  func: Func;
  facts: ReferenceFacts;
  root: Value;
}

/** `NULL` and `NON_NULL` are of the hierarchy of `x`. */
export function typeAt(site: Site, { head, args }: Syntax): ValType {
  if (args.length > 0) return (head === 'orNull' ? orNull : notNull)(typeAt(site, args[0]));
  if (head !== 'NULL' && head !== 'NON_NULL') return site.types.get(head) as ValType;
  const heap = heapOf((site.values.get('x') as Value).type);
  return head === 'NULL' ? refType(site.func.types.bottom(heap), true) : refType(site.func.types.top(heap), false);
}

/** Whether an instruction traps unless the reference is of `type`, and nothing can be seen to happen before it. */
function isCheckedLater({ func: { types }, root }: Site, subject: Value, type: ValType): boolean {
  const source = uncast(subject);
  let later = root.next;
  for (let distance = 0; later && distance < MAX_TRAP_DISTANCE; distance++, later = later.next) {
    const checked = isCast(later) ? later.args[0] : accessedBy(later);
    if (checked && uncast(checked) === source) {
      const asked = isCast(later) ? askedType(types, later.instr, subject.type) : notNull(subject.type);
      if (types.matches(types.meet(asked, subject.type), type)) return true;
    }
    if (later.effects & conflictsOf(Effect.traps)) return false;
  }
  return false;
}

/** `earlier` binds its first operand. */
export function holds(site: Site, { head, args }: Syntax): boolean {
  const { func, facts, root, values, inner } = site;
  const type = (): ValType => typeAt(site, args[args.length - 1]);
  const value = (position = 0): Value => values.get(args[position].head) ?? func.constant(type());
  switch (head) {
    case 'typed':
      return func.types.matches(value().type, type());
    case 'is':
      return facts.is(value(), type());
    case 'isNot':
      return facts.isNot(value(), type());
    case 'nullable':
      return isNullable(type());
    case 'disjoint':
      return facts.isNot(value(), facts.typeOf(value(1)));
    case 'checkedLater':
      return isCheckedLater(site, value(), type());
    case 'usable':
      return func.types.matches(value().type, neededType(func, root));
    case 'alone':
      return inner.every((part) => part.users.length === 1 && (part.effects === 0 || trapCanMove(part, root)));
    case 'unused':
      return root.users.length === 0;
    case 'earlier': {
      const cast = facts.typedAs(value(1), type());
      if (cast) values.set(args[0].head, cast);
      return cast !== undefined;
    }
    default:
      throw new Error(`no condition is named ${head}`);
  }
}
