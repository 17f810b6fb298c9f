/** A module hook that plants one bug as its file loads. */
let bug;

export function initialize(data) {
  bug = data;
}

export async function load(url, context, next) {
  const loaded = await next(url, context);
  if (!url.endsWith(`/dist/${bug.file}.js`)) return loaded;
  const pieces = String(loaded.source).split(bug.right);
  if (pieces.length !== 2) throw new Error(`${bug.file} has "${bug.right}" ${pieces.length - 1} times`);
  return { ...loaded, source: pieces.join(bug.wrong) };
}
