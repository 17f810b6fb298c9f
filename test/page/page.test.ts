/** The HTML report in Chromium, on a phone and on a desk. `SCREENSHOTS` names a folder to save pictures in. */

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { diffReport } from '#src/report/diff.js';
import { diffView } from '#src/report/diff-view.js';
import { html } from '#src/report/html.js';
import { measureFile, sizeReport } from '#src/report/measure.js';
import { sizeView } from '#src/report/size-view.js';
import { launchChromium } from '../support/chromium.js';
import { fixtureBytes } from '../support/fixtures.js';
import { folderWith } from '../support/scratch.js';

const measure = (path: string, shownAs: string) => measureFile(shownAs, fixtureBytes(path));
const rust = await measure('fresh/rust-O3.wasm', 'assets/a_rather_long_file_name_bg-B3xY_9-a.wasm');
const other = await measure('traps/rust.wasm', 'other.wasm');
// Templates and closures give names of thousands of characters.
other.functions[0].name = `core::Wrap<${'core::iter::Map<core::Option<u32>>, '.repeat(150)}>::next`;
const change = diffReport([other], [rust]);
const folder = folderWith({
  'size.html': html(sizeView(sizeReport([rust, other]), Infinity)),
  'diff.html': html(diffView(change, Infinity)),
  'elsewhere.html': 'elsewhere',
});
const urlOf = (name: string) => pathToFileURL(join(folder, `${name}.html`)).href;

const browser = await launchChromium();
after(() => browser.close());

async function open(t, name: string, width: number, colorScheme = 'light') {
  const page = await browser.newPage({ viewport: { width, height: 844 }, hasTouch: width < 500, colorScheme });
  t.after(() => page.close());
  page.on('pageerror', assert.ifError);
  await page.goto(urlOf(name));
  return page;
}

/** WCAG's ratio between two colours that are written `rgb(…)`. */
function contrast(colours: string[]): number {
  const linear = (channel: number) => (channel <= 0.04045 ? channel / 12.92 : ((channel + 0.055) / 1.055) ** 2.4);
  const luminance = (colour: string) =>
    [0.2126, 0.7152, 0.0722].reduce((sum, weight, at) => sum + weight * linear(colour.match(/\d+/g)[at] / 255), 0.05);
  const [a, b] = colours.map(luminance);
  return Math.max(a / b, b / a);
}

for (const width of [390, 1280]) {
  for (const [name, colorScheme] of [
    ['size', 'light'],
    ['size', 'dark'],
    ['diff', 'dark'],
  ]) {
    test(`the ${name} page at ${width} px, ${colorScheme}, fits and can be read`, async (t) => {
      const page = await open(t, name, width, colorScheme);
      const { SCREENSHOTS } = process.env;
      if (SCREENSHOTS)
        await page.screenshot({ path: join(SCREENSHOTS, `${name}-${width}-${colorScheme}.png`), fullPage: true });

      const sideways = await page.$$eval('html, .scroll', (all) =>
        all.map((each) => each.scrollWidth - each.clientWidth),
      );
      assert.equal(Math.max(...sideways), 0);
      const heights = await page.$$eval('tr', (rows) => rows.map((row) => row.offsetHeight));
      assert.ok(Math.max(...heights) < 130, `a row is ${Math.max(...heights)} px tall`);
      assert.ok((await page.locator('.totals tr').last().boundingBox()).height < 70);

      const rows = await page.locator('.namespaces').first().locator('tbody tr:visible').allInnerTexts();
      const totals =
        name === 'size'
          ? rust.namespaces
          : change.files[0].namespaces.map((each) => ({ ...each, bytes: each.after - each.before }));
      assert.deepEqual(
        rows.map((row) =>
          row
            .split(/\s*[\t\n]\s*/)
            .filter(Boolean)
            .slice(0, 2)
            .map((text) => text.replace(/[,+]/g, '')),
        ),
        totals.map((each) => [each.name, String(each.bytes)]),
      );

      const map = page.locator('.treemap:visible').first();
      const groups = await map.locator('.group b').allInnerTexts();
      assert.ok(groups.includes('core') && groups.includes('alloc') && !groups.includes('code'), groups.join());
      const colours = await map
        .locator('span')
        .evaluateAll((figures) =>
          figures.map((each) => [getComputedStyle(each).color, getComputedStyle(each.parentElement).backgroundColor]),
        );
      assert.ok(Math.min(...colours.map(contrast)) >= 4.5);
    });
  }

  test(`tiles at ${width} px answer to ${width < 500 ? 'touch' : 'the mouse'} and to the keyboard`, async (t) => {
    const page = await open(t, 'size', width);
    const caption = page.locator('figcaption').first();
    const tile = page.locator('.treemap:visible [title*="dragon::format_shortest"]');
    await (width < 500 ? tile.tap() : tile.click());
    assert.match(await caption.innerText(), /^core::.*format_shortest: [\d,]+ bytes$/);
    await page.keyboard.press('Tab');
    await page.keyboard.press('Shift+Tab');
    await page.keyboard.press('ArrowRight');
    assert.match(await caption.innerText(), /format_exact/);
  });

  test(`the filter at ${width} px sees through generics, adds up, and holds after Back`, async (t) => {
    const page = await open(t, 'size', width);
    const list = page.locator('.functions').first();
    const shown = async () => [
      await list.locator('tbody tr:visible').count(),
      await list.locator('output').innerText(),
    ];
    const bytesOf = (functions) => functions.reduce((sum, { bytes }) => sum + bytes, 0).toLocaleString('en');
    const all = rust.functions.length;
    const insert = rust.functions.filter(({ name }) => name.endsWith('BTreeMap<K,V,A>::insert'));
    const filtered = [1, `1 of ${all} functions, ${bytesOf(insert)} bytes`];

    await list.locator('input').fill('BTreeMap::insert ');
    assert.deepEqual(await shown(), filtered);
    await page.goto(urlOf('elsewhere'));
    await page.goBack();
    assert.deepEqual([await list.locator('input').inputValue(), await shown()], ['BTreeMap::insert ', filtered]);
    await list.locator('input').fill('no such thing');
    assert.deepEqual(await shown(), [0, `0 of ${all} functions, 0 bytes`]);
    await list.locator('input').fill('');
    assert.deepEqual(await shown(), [all, `${all} functions, ${bytesOf(rust.functions)} bytes`]);
  });
}
