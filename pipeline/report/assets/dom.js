// Helpers that make elements. Untrusted text is only ever inserted as text, never as HTML.
// The scripts share their top-level names and are not modules, because a page opened from disk cannot load modules.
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

// Removes case and accents, for matching what people type.
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
