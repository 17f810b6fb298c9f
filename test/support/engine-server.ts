/** Runs in Deno or Bun, and answers the questions of `engine-client.ts`. */
import { createInterface } from 'node:readline';
import { QUESTIONS } from './host.ts';

const PARSERS = { number: Number, bigint: BigInt, string: String, object: () => null };

for await (const line of createInterface({ input: process.stdin })) {
  const { question, modules, calls } = JSON.parse(line);
  try {
    const answer = QUESTIONS[question](
      modules.map((text: string) => Buffer.from(text, 'base64')),
      calls.map(({ name, args }) => ({ name, args: args.map(([type, text]) => PARSERS[type](text)) })),
    );
    console.log(JSON.stringify({ answer }));
  } catch (error) {
    console.log(JSON.stringify({ error: String(error) }));
  }
}
