// Finds the matches for a search of the report, best first, in the data files that search.py writes.
"use strict";

const [EXACT, START, WORD, PART, RELATED, CHANCE] = [0, 1, 2, 3, 4, 5];
const SHORTEST_PREFIX = 4;
const SHORTEST_SURE_PREFIX = 8; // A shorter query may match the start of a digest (a SHA-256 hash) by chance.

const wordsOf = (text) => plain(text).split(/[\s\p{P}|]+/u).filter(Boolean);

// Grades how well a name matches the typed words; null if it does not. "rmsnorm" matches "rms_norm".
function fit(name, words) {
  const own = wordsOf(name);
  const tails = own.map((_, index) => own.slice(index).join(""));
  const startsWord = (word) => tails.some((tail) => tail.startsWith(word));
  if (!words.length || !words.every((word) => startsWord(word) || own.some((each) => each.includes(word)))) return null;
  if (tails[0] === words.join("")) return EXACT;
  if (tails[0].startsWith(words.join(""))) return START;
  return words.every(startsWord) ? WORD : PART;
}

function* namedMatches(query, names) {
  const words = wordsOf(query);
  // An id may come after its kind, as in "kernel 38" and "user #167".
  const idOf = (kind) => new RegExp(`^(?:(?:${kind})[\\s_-]*(?:id)?[\\s:/=]*)?#?0*(\\d+)$`, "i").exec(query)?.[1];
  const [definitionId, userId] = [idOf("kernel|definition"), idOf("user")];
  const grade = (hasTheId, label, related) =>
    hasTheId || label === query ? EXACT : (fit(label, words) ?? (fit(related, words) === null ? null : RELATED));
  const withId = (kind, key) => (/^\d/.test(key) ? `${kind} ${key}` : kind);

  for (const [path, label] of Object.entries(names.collections)) {
    yield { grade: fit(label, words), label, path, what: "collection" };
  }
  for (const [key, { label, collection, tags }] of Object.entries(names.definitions)) {
    const fitting = tags.filter((tag) => tag !== collection && fit(tag, words) !== null).map((tag) => `tag ${tag}`);
    const what = [withId("definition", key), collection, ...fitting].filter(Boolean).join(" · ");
    yield { grade: grade(key === definitionId, label, [label, collection, ...tags].join(" ")), label, what, path: `definitions/${key}.html` };
  }
  for (const [key, { label, former }] of Object.entries(names.users)) {
    const fitting = former.filter((name) => fit(name, words) !== null).map((name) => `formerly ${name}`);
    const what = [withId("user", key), ...fitting].join(" · ");
    yield { grade: grade(key === userId, label, former.join(" ")), label, what, path: `users/${key}.html` };
  }
}

// Matches result ids and digests, in any form that `pipeline show` accepts.
async function referenceMatches(query, names) {
  const forms = /^(sha256:|#|(?:sol-)?submission[-/ ]#?|result #?|run |\S*\/runs\/)?([0-9a-f][-0-9a-f]*) *(?:…|\.\.\.|\/)?$/;
  const [, lead, wanted] = forms.exec(query.toLowerCase()) ?? [];
  if (!names.references.includes(wanted?.[0])) return [];
  const isDigest = lead === "sha256:";
  const isSure = isDigest || wanted.length >= SHORTEST_SURE_PREFIX;
  const grade = (reference, kind) => {
    if (kind === "submission" || kind === "board id") return !isDigest && reference === wanted ? EXACT : null;
    // The data may hold only the first characters of a "comparison key" hash, so the query may be longer than that.
    const fits = reference.startsWith(wanted) || (kind === "comparison key" && wanted.startsWith(reference));
    return fits && (isDigest || wanted.length >= SHORTEST_PREFIX) ? (isSure ? START : CHANCE) : null;
  };
  const references = await loadData(`references/${wanted[0]}`);
  return references
    .filter(([reference, kind]) => grade(reference, kind) !== null)
    .map(([reference, kind, path, user, definition]) => ({
      grade: grade(reference, kind),
      label: [names.users[user]?.label, names.definitions[definition]?.label].filter(Boolean).join(" · ") || "Results",
      what: `${kind} ${reference.length > 20 ? `${reference.slice(0, 12)}…` : reference}`,
      path,
    }));
}

// Ids and digests are in separate files. If such a file fails to load, names are still found and `failure` is set.
async function findMatches(query) {
  const matches = [];
  let failure;
  try {
    const names = await loadData("names");
    matches.push(...namedMatches(query, names));
    matches.push(...(await referenceMatches(query, names)));
  } catch (error) {
    failure = `Matches may be missing: ${error.message}. Search again to retry.`;
  }
  return { found: matches.filter(({ grade }) => grade !== null).sort((a, b) => a.grade - b.grade), failure };
}
