/** Structs and arrays: making them, and reading and writing what they hold. */
import type { Field } from '#src/wasm/module.js';
import { F64, heapOf, I8, I16, I32, I64, isNullable, isRef, refType, V128, type ValType } from '#src/wasm/types.js';
import { effect, get, i32, named, type Part, type Tree, value } from '../tree.js';
import { expression, operands } from './expressions.js';
import { USUAL_LENGTH } from './initializers.js';
import type { Scope } from './scope.js';
import { isPacked, unpacked } from './subtypes.js';

/** A field of a struct type, or the element of an array type. */
export interface Member extends Field {
  owner: number;
  position: number;
  inArray: boolean;
}

const BYTES = { [I8]: 1, [I16]: 2, [I64]: 8, [F64]: 8, [V128]: 16 };

export function membersOf({ module }: Scope, owner: number): Member[] {
  const { kind, fields } = module.types[owner];
  return fields.map((field, position) => ({ ...field, owner, position, inArray: kind === 'array' }));
}

export const allMembers = (scope: Scope): Member[] => scope.module.types.flatMap((_, owner) => membersOf(scope, owner));

/** A number below `limit`, or once in a while one that is too large. */
export function below(scope: Scope, limit: 1 | 2 | 4 | 8): Tree {
  const { random } = scope;
  if (random.percent(2)) return value(I32, i32(random.pick([limit, limit + 3, 17, -1])));
  return random.percent(65)
    ? value(I32, i32(random.below(limit)))
    : value(I32, scope.leaf(I32), i32(limit - 1), named('i32.and'));
}

/** The segments that can fill an array of this element, each with the number of elements that it has room for. */
function segmentsFor({ module, world }: Scope, { type }: Field): { kind: string; index: number; room: number }[] {
  const data = module.data.map(({ mode, bytes }, index) => {
    const fits = mode === 'passive' && !isRef(type);
    return { kind: 'data', index, room: fits ? bytes.length / (BYTES[type] ?? 4) : 0 };
  });
  const elements = module.elements.map((segment, index) => {
    const fits = segment.mode === 'passive' && world.matches(segment.type, type);
    return { kind: 'elem', index, room: fits ? segment.items.length : 0 };
  });
  return [...data, ...elements].filter(({ room }) => room >= USUAL_LENGTH);
}

export function allocate(scope: Scope, owner: number, depth: number): Tree {
  const { random } = scope;
  const { kind, fields } = scope.module.types[owner];
  const types = fields.map(({ type }) => unpacked(type));
  const hasDefaults = types.every(isNullable);
  if (kind === 'struct') {
    if (hasDefaults && random.percent(25)) return value(refType(owner, false), named('struct.new_default', owner));
    return value(refType(owner, false), ...operands(scope, types, depth), named('struct.new', owner));
  }
  const count = random.percent(92) ? USUAL_LENGTH : random.pick([0, 1, 3, 6]);
  // Bare instructions bound the length, since how long an array may be is up to the engine.
  const length = (): Part[] =>
    random.percent(80) ? [i32(count)] : [scope.leaf(I32), i32(3), named('i32.and'), i32(3), named('i32.add')];
  const segment = random.pick(segmentsFor(scope, fields[0]));
  const parts = random.choose<Part[]>(
    [3, () => [expression(scope, types[0], depth), ...length(), named('array.new', owner)]],
    [hasDefaults && 2, () => [...length(), named('array.new_default', owner)]],
    [
      3,
      () => [
        ...operands(scope, Array(count).fill(types[0]), Math.min(depth, 1)),
        named('array.new_fixed', owner, count),
      ],
    ],
    [
      !!segment && 3,
      () => [
        below(scope, segment.room > count ? 2 : 1),
        i32(count),
        named(`array.new_${segment.kind}`, owner, segment.index),
      ],
    ],
  );
  return value(refType(owner, false), ...parts);
}

/** What an access goes through. It is often a variable, so that accesses meet on one object. */
function receiver(scope: Scope, owner: number): Tree {
  const { random, world } = scope;
  const type = refType(owner, random.percent(50));
  const own = scope.objects.filter((local) => world.matches(scope.locals[local], refType(owner, true)));
  if (own.length > 0 && random.percent(60)) return value(refType(owner, true), get(random.pick(own)));
  return expression(scope, type, random.pick([0, 0, 1, 2]));
}

/** `index` is used only for an array. */
export function read(scope: Scope, member: Member, object: Part, index: Part = below(scope, USUAL_LENGTH)): Tree {
  const { type, owner, position, inArray } = member;
  const suffix = isPacked(type) ? scope.random.pick(['_s', '_u']) : '';
  const access = inArray
    ? [index, named(`array.get${suffix}`, owner)]
    : [named(`struct.get${suffix}`, owner, position)];
  return value(unpacked(type), object, ...access);
}

export function write(
  scope: Scope,
  member: Member,
  object: Part,
  content: Part,
  index: Part = below(scope, USUAL_LENGTH),
): Tree {
  const { owner, position, inArray } = member;
  return inArray
    ? effect(object, index, content, named('array.set', owner))
    : effect(object, content, named('struct.set', owner, position));
}

export function readMember(scope: Scope, type: ValType): Tree | undefined {
  const { random, world, module } = scope;
  const member = random.pick(allMembers(scope).filter((each) => world.matches(unpacked(each.type), type)));
  if (!member) return undefined;
  const globals = world.readable.filter((index) =>
    world.matches(module.globals[index].type, refType(member.owner, true)),
  );
  const object =
    globals.length > 0 && random.percent(30)
      ? named('global.get', random.pick(globals))
      : receiver(scope, member.owner);
  return value(type, read(scope, member, object));
}

export function arrayLength(scope: Scope): Tree {
  const member = scope.random.pick(allMembers(scope).filter(({ inArray }) => inArray));
  return member ? value(I32, receiver(scope, member.owner), named('array.len')) : scope.leaf(I32);
}

/** Fills, copies into or initializes part of the array that `target` gives. */
export function writeRange(scope: Scope, member: Member, target: Part): Tree {
  const { random, world } = scope;
  const { type, owner } = member;
  const source = random.pick(allMembers(scope).filter((each) => each.inArray && world.matches(each.type, type)));
  const segment = random.pick(segmentsFor(scope, member));
  const length = i32(random.between(0, 3));
  const rest = random.choose<Part[]>(
    [2, () => [expression(scope, unpacked(type), 1), length, named('array.fill', owner)]],
    [3, () => [receiver(scope, source.owner), below(scope, 2), length, named('array.copy', owner, source.owner)]],
    [!!segment && 3, () => [below(scope, 2), length, named(`array.init_${segment.kind}`, owner, segment.index)]],
  );
  return effect(target, below(scope, 2), ...rest);
}

export function writeMember(scope: Scope): Tree {
  const member = scope.random.pick(allMembers(scope).filter(({ mutable }) => mutable));
  const object = receiver(scope, member.owner);
  if (member.inArray && scope.random.percent(45)) return writeRange(scope, member, object);
  return write(scope, member, object, expression(scope, unpacked(member.type), 2));
}

/** Writes a field of the object in `local`, if one is mutable. */
export function writeMemberOf(scope: Scope, local: number, depth = 1): Tree {
  const member = scope.random.pick(membersOf(scope, heapOf(scope.locals[local])).filter(({ mutable }) => mutable));
  return member ? write(scope, member, get(local), expression(scope, unpacked(member.type), depth)) : effect();
}
