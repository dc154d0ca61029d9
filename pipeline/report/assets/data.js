// Loading the files under data/, each of which is one call of receiveData. See packing.py.
"use strict";

const dataRequests = new Map();
const dataReceivers = new Map();

function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function receiveData(name, packed) {
  dataReceivers.get(name)(packed);
}

function loadData(name) {
  if (!dataRequests.has(name)) {
    const packed = new Promise((resolve, reject) => {
      dataReceivers.set(name, resolve);
      const onerror = () => reject(new Error(`data/${name}.js is missing or cannot be reached`));
      document.head.append(element("script", { src: `${ROOT}data/${name}.js`, onerror }));
    });
    dataRequests.set(name, packed.then(unpack));
  }
  return dataRequests.get(name);
}

// A list that failed to load must not pass for an empty one.
window.addEventListener("unhandledrejection", ({ reason }) => {
  const line = notice(`Part of this page could not be loaded: ${reason.message}. Try to reload it.`);
  document.querySelector("main").prepend(line);
});
