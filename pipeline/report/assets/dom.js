// Making elements. Other people's text only ever goes in as text.
// The scripts are classic ones that share their top-level names, since a page opened from disk may not load modules.
"use strict";

const ROOT = document.body.dataset.root;
const PARAMETERS = new URLSearchParams(location.search);

// Children that are null or false are left out.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== null && child !== false));
  return made;
}

const notice = (line) => element("p", { className: "notice" }, line);

// Lets a long name wrap at its underscores.
function breakable(name) {
  return name.split(/(?<=_)/).flatMap((part, index) => (index ? [element("wbr"), part] : [part]));
}

const spellCount = (count) => count.toLocaleString("en");

// For comparing what people type: no case and no accents.
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
