// Which jobs the filter's text stands for. docs/history.md has its rules, by example.

const WORD = /(?:"[^"]*"?|[^\s"])+/g;
const BETWEEN_COMMAS = /(?:"[^"]*"?|[^,"])+/g;

function splitPair(text) {
  const at = text.indexOf("=");
  return [text.slice(0, at), text.slice(at + 1)];
}

/** The keys and values in the name of a point. One that was removed has no other record of them. */
function pointOf(job) {
  const point = declaredName(job).slice(job.manifest.length + 1);
  return point.includes("=") ? point.split(/,(?=[^,=]+=)/).map(splitPair) : [];
}

/** Spells out a list of Slurm's, such as `gpu[01-03,07],cpu1`. */
function nodesIn(list) {
  return (list.match(/(?:\[[^\]]*\]|[^,[])+/g) ?? []).flatMap((name) => {
    const [, before, ranges, after] = name.match(/^(.*?)\[([\d,-]+)\](.*)$/) ?? [];
    if (!ranges) return name;
    return ranges.split(",").flatMap((each) => {
      const [first, last = first] = each.split("-");
      const numbers = Array.from({ length: last - first + 1 }, (_, n) => String(Number(first) + n));
      return numbers.flatMap((number) => nodesIn(before + number.padStart(first.length, "0") + after));
    });
  });
}

/** What a job can be found by, in lower case: its `pairs` of a key and a value, and its `text`. */
function searchable(job) {
  const ends = [...job.attempts, ...job.runs].flatMap(({ state }) => [state, words(state)]);
  const nodes = [...new Set(job.runs.flatMap((run) => nodesIn(run.nodes ?? "")))];
  const point = pointOf(job);
  const pairs = [
    ...Object.entries(job.labels),
    ...point,
    ...point.map(([key, value]) => [`${job.manifest}.${key}`, value]),
    ...["state", "cluster", "manifest"].map((key) => [key, job[key]]),
    ...nodes.map((node) => ["node", node]),
  ];
  const texts = [
    [job.title, job.state, job.description, whyInWords(job), severalClusters ? job.cluster : ""],
    job.attempts.flatMap(({ why, detail }) => [why, detail]),
    job.runs.map((run) => run.nodes),
    job.tags,
    ends,
    nodes,
  ];
  return {
    pairs: pairs.map((pair) => pair.map((each) => each.toLowerCase())),
    text: texts.flat().join("\n").toLowerCase(),
  };
}
const searched = (job) => (job.searchable ??= searchable(job));

/** A word is found anywhere in a job's text, but only as the start of a commit, or as a whole Slurm id. */
function hasWord(job, word) {
  const names = ({ commit, slurm_id: id }) =>
    (word.length > 3 && commit?.startsWith(word.replace(/-dirty$/, ""))) || id === word || id?.startsWith(`${word}_`);
  return searched(job).text.includes(word) || job.attempts.some(names);
}

const valuesOf = (job, key) => searched(job).pairs.flatMap((pair) => (pair[0] === key ? pair[1] : []));
const isKey = (key) => jobs.some((job) => valuesOf(job, key).length);

/** A value must match whole, with `*` for any text. None at all, as while it is being typed, matches any. */
function valuePattern(values) {
  const escaped = values.map((value) => value.replace(/[^\w*]/g, "\\$&").replace(/\*+/g, ".*") || ".*");
  return new RegExp(`^(${escaped.join("|")})$`, "s");
}

/** Gives `values`, those that each key may have, and `choices`, lists of words of which a job must have one. */
function parseQuery(text) {
  const [values, choices] = [new Map(), []];
  for (const word of text.toLowerCase().match(WORD) ?? []) {
    if (word.includes("=") && word.endsWith("]")) {
      choices.push([word]); // The name of one index of a point.
      continue;
    }
    let alternatives;
    for (const piece of (word.match(BETWEEN_COMMAS) ?? []).map((each) => each.replaceAll('"', ""))) {
      const [key, value] = splitPair(piece);
      if (piece.includes("=") && isKey(key)) {
        alternatives = [...(values.get(key) ?? []), value];
        values.set(key, alternatives);
      } else if (alternatives && !piece.includes("=")) {
        alternatives.push(piece);
      } else {
        alternatives = [piece];
        choices.push(alternatives);
      }
    }
  }
  return { values, choices };
}

function jobsMatching(text) {
  const { values, choices } = parseQuery(text);
  const patterns = [...values].map(([key, wanted]) => [key, valuePattern(wanted)]);
  const hasPair = (job, [key, pattern]) => valuesOf(job, key).some((value) => pattern.test(value));
  return jobs.filter(
    (job) =>
      patterns.every((pair) => hasPair(job, pair)) && choices.every((each) => each.some((word) => hasWord(job, word))),
  );
}

/** For each key in the text, the values that there are. */
function valuesInWords(text) {
  return [...parseQuery(text).values.keys()].map((key) => {
    const known = [...new Set(jobs.flatMap((job) => valuesOf(job, key)))].sort(collator.compare);
    return legible(`The values of ${key} are ${some(known, 12)}.`);
  });
}
