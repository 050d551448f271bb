"use strict";
// The user's text only ever enters the page as text nodes.
const MOST_ROWS = 200, MOST_PLACES = 8;
const byId = (id) => document.getElementById(id);
const key = JSON.parse(byId("key-data").textContent).map(
  ([code, plain, count, confidence, runnersUp]) => ({ code, plain, count, confidence, runnersUp }),
);
const lines = byId("lines"), ofLetters = lines.classList.contains("letters");
let lit = [], kept = null;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function place(cell) {
  const line = cell.closest("li"), cells = [...line.querySelectorAll(".cell")], at = cells.indexOf(cell);
  const reach = ofLetters ? 9 : 3, glue = ofLetters ? "" : " ";
  const read = (from, to) => cells.slice(Math.max(from, 0), to).map((one) => one.lastChild.textContent).join(glue);
  const where = ofLetters ? `${at + 1}` : `${[...lines.children].indexOf(line) + 1}`;
  const button = element("button", "place", element("span", "note", `${ofLetters ? "at" : "line"} ${where}  `),
    read(at - reach, at) + glue, element("mark", "", read(at, at + 1)), glue + read(at + 1, at + reach + 1));
  button.onclick = () => cell.scrollIntoView({ block: "nearest" });
  return button;
}

function show(cell) {
  const entry = key[cell.dataset.row];
  lit.forEach((one) => one.classList.remove("same"));
  lit = [...lines.querySelectorAll(`[data-row="${cell.dataset.row}"]`)];
  lit.forEach((one) => one.classList.add("same"));
  const share = ([plain, value]) =>
    element("div", "share", element("span", "", plain), Object.assign(element("meter", ""), { value }), value.toFixed(2));
  const others = lit.filter((one) => one !== cell);
  byId("panel").replaceChildren(
    element("h3", "", entry.code),
    element("p", "note", `Places: ${entry.count.toLocaleString("en")}, of which ${lit.length} are shown`),
    share([entry.plain, entry.confidence]),
    element("h4", "", entry.runnersUp.length ? "Runners-up" : "No runners-up"), ...entry.runnersUp.map(share),
    element("h4", "", others.length ? "Other places" : "No other place is shown"), ...others.slice(0, MOST_PLACES).map(place),
  );
}

lines.addEventListener("mouseover", ({ target }) => {
  const cell = target.closest("[data-row]");
  if (cell && !kept) show(cell);
});
lines.addEventListener("click", ({ target }) => {
  const cell = target.closest("[data-row]");
  kept = cell === kept ? null : cell;
  if (cell) show(cell);
});

function search() {
  const wanted = byId("search").value.trim().toLowerCase();
  const sides = (entry) => [entry.code.toLowerCase(), entry.plain.toLowerCase()];
  const exact = (entry) => sides(entry).includes(wanted);
  const found = key.filter((entry) => sides(entry).some((side) => side.includes(wanted))).sort((a, b) => exact(b) - exact(a));
  byId("entries").replaceChildren(...found.slice(0, MOST_ROWS).map((entry) => element("tr", "",
    element("td", "", entry.code), element("td", "", entry.plain),
    element("td", "number", entry.count.toLocaleString("en")), element("td", "number", entry.confidence.toFixed(2)),
    element("td", "", entry.runnersUp.map(([plain, value]) => `${plain} ${value.toFixed(2)}`).join(", ")),
  )));
  const total = found.length.toLocaleString("en");
  byId("found").textContent = found.length > MOST_ROWS ? `The first ${MOST_ROWS} of ${total} entries` : `Entries: ${total}`;
}
byId("search").addEventListener("input", search);
search();

function showStage() {
  const frames = [...document.querySelectorAll("[data-stage]")], chosen = frames[byId("stage").value];
  frames.forEach((frame) => frame.setAttribute("display", frame === chosen ? "inline" : "none"));
  byId("stage-name").textContent = chosen.dataset.stage;
}
byId("stage").addEventListener("input", showStage);
showStage();
