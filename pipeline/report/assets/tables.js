// Sorts, filters and folds tables. A folded table shows only its first rows, and says how many it has in all.
"use strict";

const FEWEST_ROWS_TO_FILTER = 8;
const MOST_ROWS_AT_ONCE = 1000; // The rows that a printout has by default, and that one click adds.
const collator = new Intl.Collator("en", { numeric: true });

// Returns a number, a string, or null for a missing value, which sorts last in both directions.
function sortKey(value, isText) {
  if (value === "–") return null;
  if (isText || /^\d{4}-\d\d-/.test(value)) return value;
  const number = parseFloat(value.replace(/tie|[≈▼,]/g, ""));
  return Number.isNaN(number) ? null : number;
}

function sorted(rows, heading, direction) {
  const isText = heading.matches(".t");
  const keyed = rows.map((row) => [sortKey(row.value(heading.cellIndex), isText), row]);
  keyed.sort(([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return direction * (typeof a === "number" ? a - b : collator.compare(a, b));
  });
  return keyed.map(([, row]) => row);
}

class Table {
  constructor(box) {
    this.key = `table ${[...document.querySelectorAll(".table")].indexOf(box)}`;
    this.box = box;
    this.body = box.querySelector("tbody");
    this.headings = [...box.querySelectorAll("th")];
    this.fold = Number(box.dataset.fold) || MOST_ROWS_AT_ONCE;
    this.isExcerpt = "excerpt" in box.dataset;
    this.rows = [];
    const filter = this.isExcerpt ? "" : (PARAMETERS.get("filter") ?? "");
    this.state = recall(this.key) ?? { filter, column: null, direction: 1, limit: this.fold, isWide: false };
    this.addControls();
  }

  addControls() {
    const button = (className, onclick, ...text) => element("button", { className, onclick }, ...text);
    const ariaLabel = `Filter the ${this.box.firstElementChild.getAttribute("aria-label").toLowerCase()}`;
    this.filter = element("input", { type: "search", placeholder: "Filter", ariaLabel, value: this.state.filter });
    this.filter.addEventListener("input", () => this.change({ filter: this.filter.value }));
    this.count = element("span", { className: "count", role: "status" });
    this.columns = button("columns", () => this.change({ isWide: !this.state.isWide }));
    this.columns.hidden = !this.box.querySelector("th.x");
    this.more = button("more", () => this.unfold());
    this.printed = element("p", { className: "note printed" });
    this.box.prepend(element("div", { className: "tools" }, this.filter, this.count, this.columns));
    this.box.append(this.more, this.printed);
    for (const heading of this.isExcerpt ? [] : this.headings) {
      heading.replaceChildren(button("", () => this.sortBy(heading), heading.textContent));
    }
  }

  setRows(rows) {
    this.rows = rows;
    this.show();
  }

  change(changes) {
    remember(this.key, Object.assign(this.state, changes));
    this.show();
  }

  sortBy(heading) {
    const bestFirst = "greatestFirst" in heading.dataset ? -1 : 1;
    const isAgain = this.state.column === heading.cellIndex;
    this.change({ column: heading.cellIndex, direction: isAgain ? -this.state.direction : bestFirst });
  }

  // Shows more rows, or folds the table again. Either moves the button under the table off the screen, so unfolding
  // puts the focus on the first new row, and folding scrolls back to the button.
  unfold() {
    const shown = this.state.limit;
    if (shown < this.found.length) {
      this.change({ limit: shown + MOST_ROWS_AT_ONCE });
      Object.assign(this.body.rows[shown], { tabIndex: -1 }).focus();
    } else {
      this.change({ limit: this.fold });
      this.more.scrollIntoView({ block: "nearest" });
    }
  }

  // Highlights a row and scrolls to it, unless Back or a reload has restored the table's state.
  reveal(node) {
    node.ariaCurrent = "true";
    if (recall(this.key)) return;
    this.change({ limit: Math.max(this.fold, this.rows.findIndex((row) => row.node() === node) + 10) });
    if (!node.offsetParent) return;
    Object.assign(node, { tabIndex: -1 }).focus({ preventScroll: true });
    node.scrollIntoView({ block: "center" });
  }

  // A filter also matches users' former names and kernels' tags, but only once they have loaded, after its first use.
  matching(filter) {
    const words = plain(filter).split(/\s+/).filter(Boolean);
    if (!words.length) return this.rows;
    if (!this.names) busyUntil(loadData("names").then((names) => Object.assign(this, { names }).show()));
    const textOf = (row) => (row.plainText ??= plain(this.headings.map((_, index) => row.text(index)).join(" ")));
    const otherTextOf = (row) => (this.names ? (row.otherText ??= plain(otherNames(row, this.names).join(" "))) : "");
    return this.rows.filter((row) => words.every((word) => textOf(row).includes(word) || otherTextOf(row).includes(word)));
  }

  show() {
    const { filter, column, direction, limit, isWide } = this.state;
    const found = this.matching(filter);
    this.found = column === null ? found : sorted(found, this.headings[column], direction);

    const nodes = this.found.slice(0, Math.max(limit, MOST_ROWS_AT_ONCE)).map((row) => row.node(this.headings));
    nodes.forEach((node, index) => node.classList.toggle("folded", index >= limit));
    this.body.replaceChildren();
    nodes.forEach((node) => this.body.append(node));
    for (const heading of this.headings) {
      heading.ariaSort = heading.cellIndex !== column ? null : direction > 0 ? "ascending" : "descending";
    }
    this.box.classList.toggle("is-brief", !isWide);
    this.columns.textContent = isWide ? "Fewer columns" : "More columns";
    this.filter.hidden = this.isExcerpt || (this.rows.length < FEWEST_ROWS_TO_FILTER && !filter);
    this.showCounts(Math.min(limit, found.length), nodes.length);
  }

  showCounts(shown, printed) {
    const [found, all] = [this.found.length, this.rows.length].map(spellCount);
    const rest = this.found.length - shown;
    const ofAll = found === all ? all : `${found} matches among ${all}`;
    const summary = (count) => `${count < this.found.length ? `${spellCount(count)} of ` : ""}${ofAll} rows`;
    this.count.textContent = !this.rows.length ? "No rows" : this.filter.hidden && !rest ? "" : summary(shown);
    this.printed.textContent = printed < this.rows.length ? `This print has ${summary(printed)}.` : "";
    this.more.hidden = this.found.length <= this.fold;
    const more = rest > MOST_ROWS_AT_ONCE ? `Show ${spellCount(MOST_ROWS_AT_ONCE)} more` : `Show all ${found}`;
    this.more.textContent = rest ? more : "Show fewer";
  }
}

async function setUpTable(box) {
  const table = new Table(box);
  if (box.dataset.rows) {
    const [rows, names] = await Promise.all([unpack(box.dataset.rows), loadData("names")]);
    table.setRows(rows.map((row) => rowOfData(row, names)));
    return restoreScroll();
  }
  const nodes = [...table.body.rows];
  table.setRows(nodes.map(rowOfElement));
  const wanted = nodes.find((node) => node.dataset.user === PARAMETERS.get("user"));
  if (wanted) table.reveal(wanted);
}

document.querySelectorAll(".table:not([data-scripted])").forEach((box) => busyUntil(setUpTable(box)));
