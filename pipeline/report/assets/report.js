// Search, sorting and tabs. Every page is complete without this script. Text only ever goes in as text.
"use strict";

const MOST_MATCHES = 12;
const FEWEST_ROWS_TO_FILTER = 8;
const collator = new Intl.Collator("en", { numeric: true });

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function matcher(query) {
  const words = plain(query).split(/\s+/);
  return (text) => words.every((word) => text.includes(word));
}

function setUpSearch(box) {
  const [input, list] = box.children;
  const show = () => {
    const query = plain(input.value.trim());
    const matches = matcher(query);
    const found = PAGES.filter(([label, , , formerNames]) => matches(plain(`${label} ${formerNames}`)));
    found.sort(([a], [b]) => (plain(b) === query) - (plain(a) === query));
    const items = found.slice(0, MOST_MATCHES).map(([label, kind, path]) =>
      element("a", { href: document.body.dataset.root + path }, label, element("span", { className: "tag" }, kind)),
    );
    const rest = found.length - items.length;
    if (rest || !found.length) items.push(element("span", { className: "tag" }, rest ? `${rest} more` : "No match"));
    list.replaceChildren(...items.map((item) => element("li", {}, item)));
    list.hidden = !query;
  };
  input.addEventListener("input", show);
  input.addEventListener("focus", show);
  box.addEventListener("keydown", (event) => {
    const stops = [input, ...(list.hidden ? [] : list.querySelectorAll("a"))];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      stops.at((stops.indexOf(event.target) + step) % stops.length).focus();
    } else if (event.key === "Enter" && event.target === input && !event.isComposing) {
      stops[1]?.click();
    } else if (event.key === "Escape") {
      input.focus();
      list.hidden = true;
    }
  });
  for (const type of ["click", "focusin"]) {
    document.addEventListener(type, (event) => (list.hidden ||= !box.contains(event.target)));
  }
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input") || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    input.focus();
  });
  box.hidden = false;
}

// A number, a text, or null for a missing value, which sorts last either way.
function sortKey(cell, isText) {
  const text = cell.dataset.v ?? cell.textContent.trim();
  if (text === "–") return null;
  if (isText || /^\d{4}-\d\d-/.test(text)) return text;
  const number = parseFloat(text.replace(/[≈,]/g, ""));
  return Number.isNaN(number) ? null : number;
}

function sorted(rows, heading, direction) {
  const keyed = rows.map((row) => [sortKey(row.cells[heading.cellIndex], heading.matches(".t")), row]);
  keyed.sort(([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return direction * (typeof a === "number" ? a - b : collator.compare(a, b));
  });
  return keyed.map(([, row]) => row);
}

function setUpTable(box) {
  const table = box.querySelector("table");
  const body = table.tBodies[0];
  const rows = [...body.rows];
  const headings = [...table.tHead.rows[0].cells];
  const label = box.firstElementChild.getAttribute("aria-label").toLowerCase();
  const fold = Number(box.dataset.fold) || Infinity;
  const filter = element("input", { type: "search", placeholder: "Filter", ariaLabel: `Filter the ${label}` });
  const count = element("span", { className: "quiet", role: "status" });
  const more = element("button", { className: "more" });
  const columns = element("button", { className: "more columns" }, "More columns");
  let isFolded = true;

  const show = () => {
    const matches = matcher(filter.value);
    let found = 0;
    for (const row of body.rows) {
      const isFound = !filter.value || matches(plain([...row.cells].map((cell) => cell.textContent).join(" ")));
      row.hidden = !isFound || (++found > fold && isFolded);
    }
    count.textContent = filter.value ? `${found} of ${rows.length}` : "";
    more.hidden = found <= fold;
    more.textContent = isFolded ? `Show all ${found}` : "Show fewer";
  };
  filter.addEventListener("input", show);
  more.addEventListener("click", () => {
    isFolded = !isFolded;
    show();
  });
  columns.addEventListener("click", () => {
    columns.textContent = box.classList.toggle("is-brief") ? "More columns" : "Fewer columns";
  });
  for (const heading of headings) {
    const button = element("button", {}, heading.textContent);
    heading.replaceChildren(button);
    button.addEventListener("click", () => {
      const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
      body.append(...sorted(rows, heading, direction));
      show();
    });
  }
  if (rows.length >= FEWEST_ROWS_TO_FILTER) box.prepend(element("div", { className: "filter" }, filter, count));
  box.append(more);
  if (table.querySelector(".x")) box.append(columns);
  box.classList.add("is-brief");
  show();
}

function setUpTabs(tabs) {
  const panelOf = (tab) => document.getElementById(tab.hash.slice(1));
  const choose = (chosen) => {
    for (const tab of tabs) {
      panelOf(tab).hidden = tab !== chosen;
      tab.ariaCurrent = tab === chosen ? "true" : null;
    }
  };
  const named = () => tabs.find((tab) => tab.hash === location.hash);
  for (const tab of tabs) {
    tab.addEventListener("click", (event) => {
      event.preventDefault(); // No jump: the panel is right below.
      choose(tab);
      history.replaceState(null, "", tab.hash);
    });
  }
  window.addEventListener("hashchange", () => named() && choose(named()));
  choose(named() ?? tabs[0]);
}

// By the reader's clock, so that an old copy of the report shows its age.
function showAge(time) {
  const minutes = (Date.now() - Date.parse(time.dateTime)) / 60000;
  if (minutes < 0) return;
  const [size, unit] = minutes < 120 ? [1, "minute"] : minutes < 2880 ? [60, "hour"] : [1440, "day"];
  const age = minutes < 1 ? "just now" : new Intl.RelativeTimeFormat("en").format(-Math.floor(minutes / size), unit);
  time.after(element("small", {}, age));
}

setUpSearch(document.getElementById("search"));
setUpTabs([...document.querySelectorAll(".tabs a")]);
document.querySelectorAll(".table").forEach(setUpTable);
document.querySelectorAll("time").forEach(showAge);
