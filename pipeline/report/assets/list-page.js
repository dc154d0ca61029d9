// results.html and changes.html: a long list whose menus are also the parameters of its address.
"use strict";

async function setUpList(box) {
  const menus = [...box.querySelectorAll("select")];
  for (const menu of menus) {
    const wanted = PARAMETERS.get(menu.name) ?? "";
    menu.value = wanted;
    if (menu.value === wanted) continue;
    // A hidden menu lists no choices: only a link sets it.
    menu.add(new Option(menu.parentElement.hidden ? wanted : `${wanted} (not on record)`, wanted, false, true));
    menu.parentElement.hidden = false;
  }
  const [items, names] = await Promise.all([loadData(box.dataset.list), loadData("names")]);
  const table = new Table(box.querySelector(".table"));
  const show = () => {
    const filters = menus.filter((menu) => menu.value).map((menu) => [menu.name, menu.value]);
    const passes = (item) => filters.every(([name, value]) => [item[name]].flat().includes(value));
    table.setRows(items.filter(passes).map((item) => rowOfData(item, names)));
    replaceAddress({ search: new URLSearchParams(filters) });
  };
  menus.forEach((menu) => menu.addEventListener("change", show));
  show();
  restoreScroll();
}

setUpList(document.querySelector("[data-list]"));
