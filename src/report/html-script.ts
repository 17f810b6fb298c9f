/** The script that the HTML page carries. */

const SORT = `
for (const button of document.querySelectorAll('th button')) {
  button.addEventListener('click', () => {
    const heading = button.parentElement;
    const column = heading.cellIndex;
    const descending = heading.ariaSort ? heading.ariaSort === 'ascending' : column > 0;
    for (const other of heading.parentElement.cells) other.ariaSort = null;
    heading.ariaSort = descending ? 'descending' : 'ascending';
    const body = heading.closest('table').tBodies[0];
    const compare = column > 0
      ? (a, b) => a.dataset.value - b.dataset.value
      : (a, b) => a.textContent.localeCompare(b.textContent);
    const cells = Array.from(body.rows, (row) => row.cells[column]);
    cells.sort((a, b) => (descending ? compare(b, a) : compare(a, b)));
    body.replaceChildren();
    for (const cell of cells) body.append(cell.parentElement);
  });
}
`;

/** Browsers restore a field after Back without telling the page, so the page keeps the text in the history itself. */
const FILTER = `
const inputs = [...document.querySelectorAll('input')];
function filter({ value, parentElement: list }) {
  const words = value.toLowerCase().match(/\\S+/g) ?? [];
  const rows = [...list.querySelectorAll('tbody tr')];
  for (const row of rows) {
    const { textContent, dataset } = row.cells[0].firstChild;
    const text = (textContent + ' ' + (dataset.path ?? '')).toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
  const shown = rows.filter(({ hidden }) => !hidden);
  const bytes = shown.reduce((sum, { cells }) => sum + Number(cells[1].dataset.value), 0);
  const signDisplay = list.querySelector('td.up, td.down') ? 'exceptZero' : 'auto';
  const count = (words.length > 0 ? shown.length.toLocaleString('en') + ' of ' : '') + rows.length.toLocaleString('en');
  list.querySelector('output').value =
    count + (rows.length === 1 ? ' function, ' : ' functions, ') + bytes.toLocaleString('en', { signDisplay }) + ' bytes';
  list.classList.toggle('filtered', words.length > 0);
}
for (const input of inputs) {
  input.addEventListener('input', () => {
    filter(input);
    history.replaceState(inputs.map(({ value }) => value), '');
  });
}
addEventListener('pageshow', () => {
  inputs.forEach((input, at) => {
    input.value = history.state?.[at] ?? input.value;
    filter(input);
  });
});
`;

const TILES = `
for (const map of document.querySelectorAll('.treemap')) {
  const describe = ({ target }) => {
    const tile = target.closest('button');
    if (tile) map.parentElement.querySelector('figcaption').textContent = tile.title;
  };
  map.addEventListener('mouseover', describe);
  map.addEventListener('click', ({ target }) => target.closest('button')?.focus());
  map.addEventListener('focusin', (event) => {
    map.querySelector('[tabindex="0"]').tabIndex = -1;
    event.target.tabIndex = 0;
    describe(event);
  });
  map.addEventListener('keydown', (event) => {
    const { previousElementSibling: previous, nextElementSibling: next } = event.target;
    const ends = { Home: map.firstElementChild, End: map.lastElementChild };
    const to = { ArrowLeft: previous, ArrowUp: previous, ArrowRight: next, ArrowDown: next, ...ends }[event.key];
    if (!to || event.altKey || event.metaKey) return;
    event.preventDefault();
    to.focus();
  });
}
`;

export const SCRIPT = SORT + FILTER + TILES;
