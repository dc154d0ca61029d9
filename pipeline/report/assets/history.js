// What the reader has done to a page, kept in its history entry so that Back and reloading restore it.
"use strict";

const recall = (key) => history.state?.[key];

function remember(key, value) {
  history.replaceState({ ...history.state, [key]: value }, "");
}

function replaceAddress(parts) {
  history.replaceState(history.state, "", Object.assign(new URL(location), parts));
}

// The browser restores the position before a script has filled the page, when it is still too short.
function restoreScroll() {
  if (recall("scroll")) scrollTo(0, recall("scroll"));
}

for (const type of ["click", "scrollend"]) document.addEventListener(type, () => remember("scroll", scrollY), true);
