// Fills the page search.html?q=QUERY with every match for the query.
"use strict";

async function showMatches(query) {
  const { found, failure } = query ? await findMatches(query) : { found: [] };
  const count = `${spellCount(found.length)} ${found.length === 1 ? "match" : "matches"}`;
  document.querySelector(".lead").textContent = query ? `${count} for “${query}”` : "Type in the box above.";
  if (failure) document.querySelector(".lead").after(notice(failure));
  const rows = found.map(({ path, label, what }) => rowOfData({ cells: [{ path, text: label }, { aside: what }] }));
  new Table(document.querySelector(".table")).setRows(rows);
  restoreScroll();
}

busyUntil(showMatches(PARAMETERS.get("q")?.trim()));
