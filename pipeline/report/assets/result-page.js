// result.html?id=...: the page of one result. results.py has already formatted its text and figures.
"use strict";

const HEADLINE = ["score", "latency", "board rank"];

// Finds the data file for an id. The id is a submission id or, for a board-only result (a result that we saw on a board
// but never as a submission), has the form definition_GPU_stack_user_latency.
function fileOf(id, { firstIds, boards }) {
  if (/^\d+$/.test(id)) {
    const first = firstIds.split(" ").findLast((first) => first && BigInt(first) <= BigInt(id));
    return first && `submissions/${first}`;
  }
  const [definition] = id.split("_");
  return definition && boards.split(" ").includes(definition) && `board-only/${definition}`;
}

const section = (title, ...children) => element("section", { ariaLabel: title }, element("h2", {}, title), ...children);
const note = (text) => element("p", { className: "note" }, text);

// `entry` is the id of the same user's best result on this board. The words "the user's entry" link to it.
function line([label, text], entry) {
  const [, before, words, after] = (entry && label === "board rank" && /(.*)(the user's entry)(.*)/.exec(text)) || [];
  let value = breakable(text);
  if (words) value = [before, link(`result.html?id=${entry}`, null, words), after];
  if (text.startsWith("sha256:")) value = [element("code", {}, text)];
  return element("div", {}, element("dt", {}, label), element("dd", {}, ...value));
}

function sectionOfLines([title, lines], entry) {
  return section(title, element("dl", { className: "lines" }, ...lines.map((each) => line(each, entry))));
}

function headline(lines, entry) {
  const facts = HEADLINE.flatMap((wanted) => lines.filter(([label]) => label === wanted));
  const short = facts.map(([label, text]) => line([label, text.replace(" geometric mean", "")], entry));
  return element("dl", { className: "facts" }, ...short);
}

function comparison({ verdict, rival, lines, footnote, is_first }) {
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, { className: "t name" }, cell)));
  const other = link(`result.html?id=${rival}`, null, is_first ? "B: the runner-up" : "B: first place");
  const head = element("thead", {}, row("th", ["", "A: this result", other]));
  const linked = ([label, own, theirs]) =>
    row("td", [label, own, label === "Submission" ? link(`result.html?id=${rival}`, null, theirs) : theirs]);
  const table = element("table", {}, head, element("tbody", {}, ...lines.map(linked)));
  const title = is_first && rival ? "Compare with the runner-up" : "Compare with first place";
  return section(title, element("p", {}, verdict), rival && table, footnote ? note(footnote) : null);
}

// If the browser denies access to the clipboard, the button selects the text instead.
function copyButton(label, node) {
  const button = element("button", { className: "more", ariaLive: "polite" }, label);
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(node.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(node);
      button.textContent = "Selected: copy it with your keyboard";
    }
  });
  return button;
}

function jsonSection(title, what, text, fileName) {
  const listing = element("pre", { tabIndex: 0 }, text);
  const href = URL.createObjectURL(new Blob([text, "\n"], { type: "application/json" }));
  const download = element("a", { className: "more", href, download: fileName }, `Download ${what}`);
  const summary = element("summary", {}, `Show ${what}`);
  return section(title, element("details", {}, summary, listing, copyButton(`Copy ${what}`, listing)), download);
}

function page(id, result) {
  const { user = null, definition = null, stack, entry } = result;
  const compared = Object.assign(comparison(result.comparison), { tabIndex: -1 });
  const citation = element("blockquote", {}, result.citation);
  const ways = [
    element("button", { onclick: () => compared.focus() }, compared.ariaLabel),
    definition && link(`definitions/${definition}.html`, stack, "Board"),
    definition && link(`results.html?definition=${definition}`, stack, "All results of this definition"),
    user && link(`users/${user}.html`, stack, "User’s page"),
    user && link(`results.html?user=${user}`, stack, "All results of this user"),
  ];
  return [
    element("h1", {}, result.title),
    element("p", { className: "lead" }, ...breakable(result.group ?? "")),
    result.unranked && notice(result.unranked),
    headline(Object.values(result.sections)[0], entry),
    result.is_incomplete && notice("Results may be missing from this board, so a rank may be too good."),
    element("nav", { className: "tabs", ariaLabel: "Related" }, ...ways),
    element("div", { className: "pair" }, ...Object.entries(result.sections).map((each) => sectionOfLines(each, entry))),
    compared,
    section("Cite this record", citation, copyButton("Copy the citation", citation)),
    result.manifest
      ? jsonSection("Canonical manifest", "the manifest", result.manifest, `manifest-${id}.json`)
      : section("Canonical manifest", note(result.why_no_manifest)),
    jsonSection("JSON", "the JSON", result.json, `result-${id}.json`),
  ];
}

// An old link may name a board-only result. Redirect to its submission if that is known by now; else explain.
async function pageOfUnknown(id) {
  const [definition, , , user, latency] = id.split("_");
  const known = latency && (await loadData("results")).find(({ alias }) => alias === id);
  if (known) location.replace(`result.html?id=${known.cells[0].result}${location.hash}`);
  if (known) return [];
  const why = latency ? "Its board no longer shows this result." : `This report has no result “${id}”.`;
  const others = latency
    ? link(`results.html?${new URLSearchParams({ definition, user })}`, null, "This user’s results on the definition")
    : link("results.html", null, "All results");
  return [element("h1", {}, "No such result"), element("p", { className: "lead" }, why), element("p", {}, others)];
}

async function showResult(box, id) {
  const file = fileOf(id, box.dataset);
  const result = file && (await loadData(file))[id];
  box.append(...(result ? page(id, result) : await pageOfUnknown(id)).filter(Boolean));
  if (result) document.title = document.title.replace("Result", () => result.title);
  restoreScroll();
}

busyUntil(showResult(document.getElementById("result"), PARAMETERS.get("id") ?? ""));
