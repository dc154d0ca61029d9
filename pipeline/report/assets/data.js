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

// A failure is not kept, so the next call asks again.
function loadData(name) {
  if (!dataRequests.has(name)) {
    const packed = new Promise((resolve, reject) => {
      dataReceivers.set(name, resolve);
      // A sound file has resolved this by the time that it counts as loaded.
      const fail = () => reject(new Error(`data/${name}.js is missing, damaged or cannot be reached`));
      document.head.append(element("script", { src: `${ROOT}data/${name}.js`, onerror: fail, onload: fail }));
    });
    const request = packed.then(unpack);
    request.catch(() => dataRequests.delete(name));
    dataRequests.set(name, request);
  }
  return dataRequests.get(name);
}

// A list that failed to load must not pass for an empty one. A page has one such notice, however much failed.
const failureNotice = notice("");

function tellFailure(error) {
  failureNotice.textContent = `Part of this page could not be loaded: ${error.message}. Try to reload it.`;
  document.querySelector("main").prepend(failureNotice);
}
