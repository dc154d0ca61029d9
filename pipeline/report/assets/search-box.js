// The search box in every page's header.
"use strict";

const MOST_MATCHES = 10;

function setUpSearch(box) {
  const [input, list] = box.children;
  const tag = (text) => element("span", { className: "tag" }, text);
  const show = async () => {
    const query = input.value.trim();
    list.ariaBusy = "true";
    const { found, failure } = query ? await findMatches(query) : { found: [] };
    if (query !== input.value.trim()) return; // More was typed meanwhile.
    const items = found
      .slice(0, MOST_MATCHES)
      .map(({ path, label, what }) => link(path, null, element("span", {}, ...breakable(label)), tag(what)));
    if (found.length > MOST_MATCHES) {
      items.push(link(`search.html?${new URLSearchParams({ q: query })}`, null, `Show all ${spellCount(found.length)} matches`));
    }
    if (failure) items.push(tag(failure));
    list.replaceChildren(...(items.length ? items : [tag("No match")]).map((item) => element("li", {}, item)));
    Object.assign(list, { hidden: !query, ariaBusy: null });
  };
  let showing;
  for (const type of ["input", "focus"]) input.addEventListener(type, () => (showing = show()));

  box.addEventListener("keydown", async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) event.preventDefault();
    await showing; // A key may be pressed before the data has loaded.
    const stops = [input, ...(list.hidden ? [] : list.querySelectorAll("a"))];
    if (step) {
      stops.at((stops.indexOf(document.activeElement) + step) % stops.length).focus();
    } else if (event.key === "Enter" && event.target === input && !event.isComposing) {
      stops[Math.max(1, stops.indexOf(document.activeElement))]?.click();
    } else if (event.key === "Escape") {
      input.focus();
      await showing;
      list.hidden = true;
    }
  });
  for (const type of ["click", "focusin"]) {
    document.addEventListener(type, (event) => (list.hidden ||= !box.contains(event.target)));
  }
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select") || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    input.focus();
  });
  box.hidden = false;
}

setUpSearch(document.getElementById("search"));
