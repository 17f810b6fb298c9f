import { readFileSync } from 'node:fs';

/** Our own `package.json`. */
export function readManifest(): { version: string; dependencies: Record<string, string> } {
  return JSON.parse(readFileSync(new URL('../../../package.json', import.meta.url), 'utf8'));
}
