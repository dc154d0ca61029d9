// Keeps a page's state (sorting, filters, scroll position) in the browser's history, so Back and reload restore it.
"use strict";

const recall = (key) => history.state?.[key];

function remember(key, value) {
  history.replaceState({ ...history.state, [key]: value }, "");
}

function replaceAddress(parts) {
  history.replaceState(history.state, "", Object.assign(new URL(location), parts));
}

// The browser restores the scroll position too early, before the scripts have filled the page and made it long enough.
function restoreScroll() {
  if (recall("scroll")) scrollTo(0, recall("scroll"));
}

for (const type of ["click", "scrollend"]) document.addEventListener(type, () => remember("scroll", scrollY), true);
