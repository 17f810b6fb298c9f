/** The list of exports to keep, as people type it, and the names that it matches. */
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { distance } from 'fastest-levenshtein';
import picomatch from 'picomatch';
import { InputError } from '../support/errors.js';
import { reading } from './files.js';

/** A name in quotes, or a run of text in which only braces may hold a comma. */
const ITEM = /"((?:[^"\\]|\\.)*)"|'([^']*)'|((?:\{[^{}\s]*\}|[^\s,])+)/g;

export interface KeepList {
  /** Each line, or each item of an array. One that is the name of an export as a whole is not split. */
  entries: string[];
}

function entriesOfFile(path: string): string[] {
  const text = reading(path, () => new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path)));
  // Emscripten's lists are arrays, in JSON or in Python.
  const list = /^\s*\[(\s*(?:["'].*)?)\]\s*$/s.exec(text)?.[1] ?? text;
  const lines = list.split(/\r\n?|\n/).map((line) => line.replace(/(?:^|\s)(?:#|\/\/)[^"]*$/, '').trim());
  const entries = lines.filter((line) => !/^(?:#|\/\/|$)/.test(line));
  if (entries.length === 0) throw new InputError(`${path}: the list of exports to keep is empty`);
  return entries;
}

/** Reads each `@file`, which is relative to `root`. */
export function readKeepList(given: string | readonly string[], root = '.'): KeepList {
  const entries = [given].flat().flatMap((each) => {
    const path = /^\s*@(.+?)\s*$/s.exec(each)?.[1];
    return path === undefined ? [each] : entriesOfFile(root === '.' ? path : resolve(root, path));
  });
  // An unset variable in a script must not drop every export. An empty array says that on purpose.
  if (entries.length > 0 && entries.every((entry) => /^[\s,]*$/.test(entry))) {
    throw new InputError('the list of exports to keep is empty');
  }
  return { entries };
}

/** In a name, a slash and a leading dot are characters like any other. */
function globMatches(pattern: string, names: readonly string[]): string[] {
  const flat = (text: string): string => text.replaceAll('/', '\u2215');
  const matches = picomatch(flat(pattern), { dot: true, nonegate: true, noextglob: true, windows: false });
  return names.filter((name) => matches(flat(name)));
}

function unescaped(quoted: string): string {
  try {
    return JSON.parse(`"${quoted}"`);
  } catch {
    return quoted;
  }
}

function noMatch(pattern: string, names: readonly string[]): InputError {
  const stem = pattern.replace(/[*?]/g, '').toLowerCase();
  const away = (name: string): number =>
    distance(stem, name.toLowerCase()) - (name.toLowerCase().includes(stem) ? name.length / 2 : 0);
  const [nearest] = names.map((name) => ({ name, away: away(name) })).sort((a, b) => a.away - b.away);
  const advice = nearest ? `the nearest is ${JSON.stringify(nearest.name)}` : 'there are no exports';
  return new InputError(`no export matches ${JSON.stringify(pattern)}; ${advice}`);
}

/** Throws if a name or a glob matches none of `names`. A name that is there is never taken for a glob. */
export function matchKeepList({ entries }: KeepList, names: readonly string[]): Set<string> {
  const known = new Set(names);
  const matchesOf = (entry: string): string[] => {
    const whole = [entry, entry.trim()].find((each) => known.has(each));
    if (whole !== undefined) return [whole];
    return [...entry.matchAll(ITEM)].flatMap(([, doubleQuoted, singleQuoted, bare]) => {
      const item = bare ?? singleQuoted ?? unescaped(doubleQuoted);
      const found = known.has(item) ? [item] : item === '' ? [] : globMatches(item, names);
      if (found.length === 0) throw noMatch(item, names);
      return found;
    });
  };
  return new Set(entries.flatMap(matchesOf));
}
