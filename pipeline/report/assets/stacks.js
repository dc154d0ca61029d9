// The tabs that choose a GPU and a stack (a version of the evaluation software). The choice is kept in the URL's hash,
// as #B200_v1.1, and is copied into links to other pages. The overview page also keeps its collection of kernels there:
// #l1_B200_v1.1. No element has such an id, so the hash never scrolls the page.
"use strict";

function addressed() {
  const parts = location.hash.slice(1).split("_");
  return parts.length < 2 ? {} : { stack: parts.slice(-2).join("_"), collection: parts.at(-3) };
}

// Makes a link within the site. If `stack` is not given, the link follows the reader's choice of stack.
function link(path, stack, ...children) {
  const made = element("a", { href: ROOT + path }, ...children);
  if (stack) made.hash = stack;
  else passStackTo(made);
  return made;
}

function passStackTo(anchor) {
  anchor.toggleAttribute("data-passes-stack", true);
  anchor.hash = addressed().stack ?? "";
}

const passStackOn = () => document.querySelectorAll("[data-passes-stack]").forEach(passStackTo);

function setUpStacks() {
  const tabs = {
    stack: [...document.querySelectorAll("a[data-stack]")],
    collection: [...document.querySelectorAll("a[data-collection]")],
  };
  const unknown = notice("");
  const chosen = {};
  tabs.stack[0]?.parentElement.after(unknown);

  const show = () => {
    const wanted = addressed();
    const lacking = [];
    for (const [name, choices] of Object.entries(tabs)) {
      const named = choices.find((tab) => tab.dataset[name] === wanted[name]);
      const tab = named ?? choices.find((tab) => !tab.matches(".empty")) ?? choices[0];
      if (tab && wanted[name] && !named) lacking.push(`Nothing is on record for ${wanted[name]}. This is ${tab.text}.`);
      choices.forEach((other) => (other.ariaCurrent = other === tab ? "true" : null));
      chosen[name] = tab?.dataset[name];
    }
    Object.assign(unknown, { textContent: lacking.join(" "), hidden: !lacking.length });
    for (const panel of document.querySelectorAll("[data-stack]:not(a)")) {
      panel.hidden = Object.keys(tabs).some((name) => name in panel.dataset && panel.dataset[name] !== chosen[name]);
    }
    passStackOn();
    // The links "All results" and "All changes" get the stack that is shown, even if it is only the default.
    const lists = document.querySelectorAll('.rest a:is([href*="results.html?"], [href*="changes.html?"])');
    if (chosen.stack) lists.forEach((anchor) => (anchor.hash = chosen.stack));
  };

  for (const [name, choices] of Object.entries(tabs)) {
    for (const tab of choices) {
      tab.addEventListener("click", (event) => {
        if (event.ctrlKey || event.metaKey || event.shiftKey) return;
        event.preventDefault();
        const { collection, stack } = { ...chosen, [name]: tab.dataset[name] };
        replaceAddress({ hash: [collection, stack].filter(Boolean).join("_") });
        show();
      });
    }
  }
  document.querySelectorAll('a[href*=".html"]:not([href*="#"], [rel])').forEach(passStackTo);
  // Following the skip link would replace the stack in the hash with #main.
  document.querySelector(".skip").addEventListener("click", (event) => {
    event.preventDefault();
    document.querySelector("main").focus();
  });
  window.addEventListener("hashchange", show);
  show();
}

setUpStacks();
