const LONG_INTEGER = /(?:^|[:,[\s])-?\d{16}/;

/** As `JSON.parse`, but an integer too long for a JavaScript number keeps its digits for `JSON.stringify`. */
export function parseJson(text) {
  if (!LONG_INTEGER.test(text)) return JSON.parse(text); // several times quicker than with a reviver
  return JSON.parse(text, (_, value, { source }) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) ? JSON.rawJSON(source) : value,
  );
}

export async function* jsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop();
    yield* lines.filter(Boolean).map(parseJson);
  }
}
