// Builds the rows that tables.js works on, from HTML or from data that lists.py writes. In that data, a cell is one or
// more pieces. A piece is a string, or an object such as {user: key} for a link or {text, value} for a sortable figure.
// A row gives each cell's text and sort value, its own <tr> element, and the users and definitions that it links to.
"use strict";

function rowOfElement(node) {
  const text = (column) => node.cells[column].textContent.trim();
  const subject = ({ pathname }) => {
    const [, kind, key] = /\/(user|definition)s\/(\w+)\.html$/.exec(pathname) ?? [];
    return { [kind]: key };
  };
  return {
    text,
    value: (column) => node.cells[column].dataset.v ?? text(column),
    node: () => node,
    subjects: () => [...node.querySelectorAll("a")].map(subject),
  };
}

function rowOfData({ cells, stack }, names) {
  const pieces = (column) => [cells[column]].flat();
  const text = (column) => pieces(column).reduce((words, piece) => words + textOfPiece(piece, names), "");
  const cell = ({ cellIndex, className }) =>
    element("td", { className }, ...pieces(cellIndex).flatMap((piece) => nodesOfPiece(piece, stack, names)));
  let node;
  return {
    text,
    value: (column) => String(pieces(column).at(-1)?.value ?? text(column)),
    node: (headings) => (node ??= element("tr", {}, ...headings.map(cell))),
    subjects: () => cells.flat(),
  };
}

// What a filter matches besides a row's text: its users' former names, and its definitions' tags and labels.
function otherNames(row, names) {
  return row.subjects().flatMap(({ user, definition }) => {
    const { tags = [], kinds = [] } = names.definitions[definition] ?? {};
    return [...(names.users[user]?.former ?? []), ...tags, ...kinds];
  });
}

function textOfPiece(piece, names) {
  if (piece.user) return `${names.users[piece.user].label} ${names.users[piece.user].tag}`.trimEnd();
  if (piece.definition) return names.definitions[piece.definition].label;
  return piece.text ?? piece.aside ?? piece.warning ?? piece.flag ?? piece;
}

function nodesOfPiece(piece, stack, names) {
  const text = textOfPiece(piece, names);
  if (piece.user) {
    const { label, tag } = names.users[piece.user];
    const name = link(`users/${piece.user}.html`, stack, label);
    return tag ? [name, " ", element("span", { className: "tag" }, tag)] : [name];
  }
  if (piece.definition) return [link(`definitions/${piece.definition}.html`, stack, ...breakable(text))];
  if (piece.result) return [link(`result.html?id=${piece.result}`, null, text)];
  if (piece.flag) return [element("abbr", { className: "flag", title: piece.title }, text)];
  if (piece.warning) return [element("span", { className: "warning" }, text)];
  if (piece.path) return [link(piece.path, null, ...breakable(text))];
  return [piece.aside ? element("span", { className: "quiet" }, text) : text];
}
