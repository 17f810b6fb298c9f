/**
 * Puts questions to `engine-server.ts`, one line of JSON each way. Deno is used for its V8, since npm's builds of Node
 * would stand in for the user's `node` in every npm script, and Bun for its JavaScriptCore.
 */
import { spawn } from 'node:child_process';
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { type Call, show } from './host.js';

const pathOf = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));

/** This finds the binary even where npm did not run the package's install script. */
export const denoPath = (): string => createRequire(import.meta.url)('deno/install_api.cjs').runInstall();

export const DENO_ENVIRONMENT = {
  ...process.env,
  DENO_NO_UPDATE_CHECK: '1',
  DENO_NO_PACKAGE_JSON: '1',
  DENO_DIR: pathOf('../../node_modules/.cache/deno'),
};

const SERVER = pathOf('./engine-server.ts');

/** `npm install --prefix fixtures/engines` installs it. */
function bunPath(): string {
  const platform = `${process.platform}-${process.arch === 'arm64' ? 'aarch64' : process.arch}`;
  return process.env.BUN ?? pathOf(`../../fixtures/engines/node_modules/@oven/bun-${platform}/bin/bun`);
}

const COMMANDS = {
  deno: () => [denoPath(), 'run', '--quiet', '--no-config', '--no-remote', SERVER],
  bun: () => [bunPath(), 'run', '--no-install', SERVER],
};

export type Runtime = keyof typeof COMMANDS;

class Server {
  hasEnded = false;
  private readonly waiting: { resolve: (answer: unknown) => void; reject: (error: Error) => void }[] = [];
  private readonly child;

  constructor(runtime: Runtime) {
    const [command, ...args] = COMMANDS[runtime]();
    const env = { ...DENO_ENVIRONMENT, DO_NOT_TRACK: '1' };
    this.child = spawn(command, args, { env, stdio: ['pipe', 'pipe', 'inherit'] });
    this.child.on('error', (error) => this.end(error));
    this.child.stdin.on('error', (error) => this.end(error));
    this.child.on('close', (code, signal) => this.end(new Error(`${runtime} ended with ${signal ?? code}`)));
    createInterface(this.child.stdout).on('line', (line) => {
      const { answer, error } = JSON.parse(line);
      const asker = this.waiting.shift();
      this.holdProcess();
      if (error) asker?.reject(new Error(error));
      else asker?.resolve(answer);
    });
  }

  ask(request: unknown): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ resolve, reject });
      this.holdProcess();
      this.child.stdin.write(`${JSON.stringify(request)}\n`);
    });
  }

  /** An idle server does not keep this process alive. It ends when its input closes. */
  private holdProcess(): void {
    for (const handle of [this.child, this.child.stdin as Socket, this.child.stdout as Socket])
      handle[this.waiting.length > 0 ? 'ref' : 'unref']();
  }

  private end(error: Error): void {
    this.hasEnded = true;
    for (const { reject } of this.waiting.splice(0)) reject(error);
  }
}

const servers = new Map<Runtime, Server>();

export function askIn(runtime: Runtime, question: string, modules: Uint8Array[], calls: Call[]): Promise<unknown> {
  let server = servers.get(runtime);
  if (!server || server.hasEnded) server = new Server(runtime);
  servers.set(runtime, server);
  return server.ask({
    question,
    modules: modules.map((bytes) => Buffer.from(bytes).toString('base64')),
    // JSON has no bigint, NaN or -0.
    calls: calls.map(({ name, args }) => ({ name, args: args.map((arg) => [typeof arg, show(arg)]) })),
  });
}
