// results.html and changes.html: a long list with filter menus, each of which is also a URL parameter.
"use strict";

// Sets a menu from its URL parameter. The menu of stacks (versions of the benchmark's software) falls back to the stack
// that the reader chose on another page.
function setMenu(menu) {
  const chosenElsewhere = menu.name === "stack" ? addressed().stack : null;
  const wanted = PARAMETERS.get(menu.name) ?? chosenElsewhere ?? "";
  menu.value = wanted;
  if (menu.value === wanted) return;
  // The URL's value is not in the menu, so add it. That is normal for a hidden menu, which only links can set.
  menu.add(new Option(menu.parentElement.hidden ? wanted : `${wanted} (not on record)`, wanted, false, true));
  menu.parentElement.hidden = false;
}

// An item is a row of the list, with a key for each filter that applies to it. If user A passed user B, its `user` is
// [A, B], and `side` says which of the two the chosen user must be.
function passes(item, { side, ...filters }) {
  if (side && !(item.user.length === 2 && item.user[side === "passed" ? 1 : 0] === filters.user)) return false;
  return Object.entries(filters).every(([name, value]) => !value || !(name in item) || [item[name]].flat().includes(value));
}

// Returns the menu's first stack that has a matching row. "Any" is avoided, since ranks on two stacks do not compare.
function defaultStack(menu, items, filters) {
  const stacks = [...menu.options].map((option) => option.value).filter(Boolean);
  const found = items.filter((item) => passes(item, filters));
  const filled = stacks.find((stack) => found.some((item) => item.stack === stack));
  // A stack without ranked results is not in the menu. Its items have a null stack, and only "Any" ("") shows them.
  return filled ?? (found.some((item) => item.stack === null) ? "" : (stacks[0] ?? ""));
}

async function setUpList(box) {
  const menus = [...box.querySelectorAll("select")];
  const { user, side, stack } = box.querySelector("form").elements;
  menus.forEach(setMenu);
  // Listen before the data has loaded, so that the default stack does not replace a choice made in the meantime.
  let isStackChosen = Boolean(stack.value) || PARAMETERS.has("stack");
  stack.addEventListener("change", () => {
    isStackChosen = true;
    replaceAddress({ hash: stack.value });
    passStackOn();
  });
  const [items, names] = await Promise.all([loadData(box.dataset.list), loadData("names")]);
  const table = new Table(box.querySelector(".table"));
  const rare = box.querySelector(".rare");
  const chosenFilters = () => {
    if (side) side.disabled = !user.value;
    // An empty `stack` stays in the address, since it overrules the default.
    const isSet = (menu) => (menu.value && !menu.disabled) || menu === stack;
    return Object.fromEntries(menus.filter(isSet).map((menu) => [menu.name, menu.value]));
  };
  const show = () => {
    const filters = chosenFilters();
    let found = items.filter((item) => passes(item, filters));
    if (rare) {
      found = oneRowPerResult(found, filters);
      showRareChanges(rare, found, filters, names);
    }
    box.classList.toggle("mixes-stacks", !stack.value);
    table.setRows(found.map((item) => rowOfData(item, names)));
    replaceAddress({ search: new URLSearchParams(filters) });
  };
  if (!isStackChosen) stack.value = defaultStack(stack, items, chosenFilters());
  menus.forEach((menu) => menu.addEventListener("change", show));
  show();
  restoreScroll();
}

busyUntil(setUpList(document.querySelector("[data-list]")));
