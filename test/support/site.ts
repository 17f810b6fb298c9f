import { once } from 'node:events';
import { createServer } from 'node:http';
import { extname } from 'node:path';
import type { Browser } from 'playwright-core';

const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.wasm': 'application/wasm' };

/** Serves the files of a build, and gives what its main script puts in `window.answers`. */
export async function answersOf(browser: Browser, files: Record<string, Buffer>) {
  const main = Object.keys(files).find((name) => /main.*\.js$/.test(name));
  const site = { ...files, 'index.html': `<script type="module" src="/${main}"></script>` };
  const server = createServer(({ url }, response) => {
    const content = site[url.slice(1)];
    response.writeHead(content ? 200 : 404, { 'content-type': TYPES[extname(url)] ?? 'text/plain' }).end(content);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const page = await browser.newPage();
  const crash = new Promise((_done, fail) => page.once('pageerror', fail));
  crash.catch(() => {});
  try {
    await page.goto(`http://127.0.0.1:${server.address().port}/index.html`);
    // The script may wait for a module before it gets that far.
    await Promise.race([crash, page.waitForFunction('"answers" in window')]);
    return await page.evaluate('window.answers');
  } finally {
    await page.close();
    server.close();
  }
}
