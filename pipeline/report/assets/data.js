// Loads the files under data/. Each file is a script that calls receiveData once, with gzipped JSON in base64.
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

// Loads each file only once. A failed load is not cached, so the next call tries again.
function loadData(name) {
  if (!dataRequests.has(name)) {
    const packed = new Promise((resolve, reject) => {
      dataReceivers.set(name, resolve);
      // A valid file calls receiveData before onload fires, so `fail` then has no effect.
      const fail = () => reject(new Error(`data/${name}.js is missing, damaged or cannot be reached`));
      document.head.append(element("script", { src: `${ROOT}data/${name}.js`, onerror: fail, onload: fail }));
    });
    const request = packed.then(unpack);
    request.catch(() => dataRequests.delete(name));
    dataRequests.set(name, request);
  }
  return dataRequests.get(name);
}

// Without this notice, a list that failed to load would look empty. A page has one notice for all failures.
const failureNotice = notice("");
let pendingCount = 0;

// Marks the page as busy until every promise given here has settled. Screen readers and tests wait for the mark to go.
async function busyUntil(promise) {
  const main = document.querySelector("main");
  pendingCount += 1;
  main.ariaBusy = "true";
  try {
    await promise;
  } catch (error) {
    failureNotice.textContent = `Part of this page could not be loaded: ${error.message}. Try to reload it.`;
    main.prepend(failureNotice);
  }
  pendingCount -= 1;
  if (!pendingCount) main.ariaBusy = null;
}
