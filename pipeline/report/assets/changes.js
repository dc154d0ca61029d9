// Merges rows and highlights rare changes on changes.html. An item is one row: its cells, and fields for the filters.
"use strict";

const ROWS_IN_SIGHT = 10;

// One result can give several items with the same `number`: one if it set a record, and one for each user it overtook.
// Keep the first that matches the filters, so that filtering by an overtaken user shows that user's item. With the
// time filter `at`, keep them all.
function oneRowPerResult(items, filters) {
  if (filters.at) return items;
  const firsts = items.filter((item, index) => item.number !== items[index - 1]?.number);
  return firsts.map((item) => (item.more && (!filters.user || filters.user === item.user[0]) ? withOthers(item) : item));
}

function withOthers(item) {
  const { at, definition, stack } = item;
  const others = { path: `changes.html?${new URLSearchParams({ at, definition, stack })}`, text: `${item.more} more` };
  const [when, kind, sentence, ...rest] = item.cells;
  return { ...item, cells: [when, kind, [...sentence, { aside: " Passed " }, others, { aside: " of the top\u00a010." }], ...rest] };
}

// Lists the latest few changes of each rare kind above the table, unless all of them are in its first rows anyway.
function showRareChanges(box, items, filters, names) {
  const ofKind = (kind) => items.filter((item) => item.kind === kind).slice(0, Number(box.dataset.most));
  const rare = box.dataset.kinds.split(" ").flatMap(ofKind).sort((a, b) => a.number - b.number);
  const line = ({ cells: [when, , sentence, where], definition, stack }) => {
    const pieces = [{ aside: when }, " ", ...sentence, ...(definition ? [" ", where] : [])];
    return element("li", {}, ...pieces.flatMap((piece) => nodesOfPiece(piece, stack, names)));
  };
  box.querySelector("ul").replaceChildren(...rare.map(line));
  box.hidden = Boolean(filters.kind) || items.indexOf(rare.at(-1)) < ROWS_IN_SIGHT;
}
