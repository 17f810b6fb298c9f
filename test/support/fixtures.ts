/** The files under `fixtures/`, by their paths from there. */
import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { wat } from './wat.js';

export const fixturePath = (path: string): string => fileURLToPath(new URL(`../../fixtures/${path}`, import.meta.url));
export const fixture = (path: string): string => readFileSync(fixturePath(path), 'utf8');
export const fixtureBytes = (path: string): Buffer => readFileSync(fixturePath(path));
export const fixturesIn = (folder: string): string[] => readdirSync(fixturePath(folder));
export const fault = (name: string): Promise<Uint8Array> => wat(fixture(`faults/${name}.wat`));
