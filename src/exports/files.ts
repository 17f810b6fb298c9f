/** Reads the JavaScript that `usedBy` names. */
import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { filesIn } from '../program/find-modules.js';
import { InputError, messageOf } from '../support/errors.js';
import { PAGE_FILE, SCRIPT_FILE, type Script } from './js/script.js';

/** A string that may be the relative path of a script. Taking too many only has more code analysed. */
const SCRIPT_PATH = /["'`]((?:\.{1,2}\/)?[\w@~.-][\w@~./-]*\.[cm]?js)(?:[?#][^"'`\s]*)?["'`]/g;

export function reading<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    throw new InputError(`${path}: ${isMissing ? 'no such file or folder' : messageOf(error)}`);
  }
}

export const isCode = (name: string): boolean => SCRIPT_FILE.test(name) || PAGE_FILE.test(name);

export function kindByName(name: string): Script['kind'] {
  return /\.mjs$/i.test(name) ? 'module' : /\.cjs$/i.test(name) ? 'commonjs' : undefined;
}

function codeIn(folder: string): string[] {
  const found = filesIn(folder).filter(isCode);
  if (found.length === 0) throw new InputError(`${folder}: the folder has no JavaScript or HTML file`);
  return found.map((name) => join(folder, name));
}

/** The files, those in the folders, and the scripts that any of them names by a relative path. */
export function readScripts(paths: readonly string[], root = '.'): Script[] {
  const given = paths.flatMap((each) => {
    const path = root === '.' ? each : resolve(root, each);
    return reading(path, () => statSync(path)).isDirectory() ? codeIn(path) : [path];
  });
  const queue = new Set(given.map((path) => resolve(path)));
  const scripts: Script[] = [];
  for (const path of queue) {
    const name = relative(root, path).replaceAll(sep, '/');
    const text = reading(name, () => new TextDecoder().decode(readFileSync(path)));
    scripts.push({ name, text, kind: kindByName(name) });
    for (const [, named] of text.matchAll(SCRIPT_PATH)) {
      const other = resolve(dirname(path), named);
      if (existsSync(other) && statSync(other).isFile()) queue.add(other);
    }
  }
  return scripts;
}
