/** A listing of stack code for people to read. It is close to the text format, but no assembler takes it. */
import { decodeBody } from './decode-code.js';
import type { Body, Instr } from './instr.js';
import { firstBodyIndex, functionType, type Module } from './module.js';
import { NameKind, readNames } from './names.js';
import { isNumberConstant, O } from './ops.js';
import { typeName, type ValType, VOID } from './types.js';

const MAX_INDENT = 40;

function printInstr({ op, index, second, constant, lane, list }: Instr): string {
  const parts: unknown[] = [op.name];
  if (op.opens && index !== VOID) parts.push(index < 0 ? `(type ${~index})` : `(result ${typeName(index)})`);
  if (list.length > 0)
    parts.push(list.map(op.immediate === 'cast' || op === O.selectTyped ? typeName : String).join(' '));
  if (op.width > 0) parts.push(`${index === 0 ? '' : `${index} `}offset=${constant}`);
  else if (op.space || op.immediate === 'heaptype') parts.push(index);
  if (op.immediate === 'pair') parts.push(second);
  if (isNumberConstant(op) || op.immediate === 'v128') parts.push(constant);
  if (op.immediate.endsWith('lane')) parts.push(lane);
  return parts.join(' ');
}

const group = (word: string, types: readonly ValType[]): string =>
  types.length > 0 ? ` (${word} ${types.map(typeName).join(' ')})` : '';

export function printBody({ locals, code }: Body): string {
  let depth = 1;
  const lines = code.map((each) => {
    const { op } = each;
    if (op === O.end || op === O.delegate) depth--;
    const indent = op === O.else || op === O.catch || op === O.catchAll ? depth - 1 : depth;
    if (op.opens) depth++;
    return '  '.repeat(Math.min(indent, MAX_INDENT)) + printInstr(each);
  });
  return `${locals.length > 0 ? ` ${group('local', locals)}\n` : ''}${lines.join('\n')}\n`;
}

/** Its globals and functions. */
export function printModule(module: Module): string {
  const names = readNames(module).direct.get(NameKind.func);
  const globals = module.globals.map(({ type, mutable, init }, index) => {
    const value = init?.slice(0, -1).map(printInstr).join('; ') ?? 'imported';
    return `global ${index}${mutable ? ' mut' : ''} ${typeName(type)}: ${value}\n`;
  });
  const functions = module.functions.map((_, index) => {
    const { params, results } = functionType(module, index);
    const bytes = module.bodies[index - firstBodyIndex(module)];
    const head = `func ${index}${names?.has(index) ? ` $${names.get(index)}` : ''}`;
    return `${head}${group('param', params)}${group('result', results)}${bytes ? `\n${printBody(decodeBody(bytes))}` : ': imported\n'}`;
  });
  return globals.join('') + functions.join('');
}
