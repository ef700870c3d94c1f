// The chosen cell's pairs, the filters and the keys.
const PAGE = 20;
const MOST_REPS = 30;
const SIDES = ["positive", "negative"];
const OUTCOMES = { ".": "pass", x: "fail", "?": "unknown", n: "not_applicable", "-": "skipped", _: "not_run" };
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const SOUND = 3;
const ladder = embedded("ladder-data");
const cellButtons = [...document.querySelectorAll("[data-cell]")];
let cell;
let matching = [];

function result(pair, side) {
  const [status, why, marks, trials, score] = cell.scenarios[`${pair.name}/${side}`] ?? [];
  return status && { status, why, marks, trials, score };
}

// Failures come first, then what is undecided, then what passed with a rep that did not.
function rank(pair) {
  const own = SIDES.map((side) => result(pair, side)).filter(Boolean);
  if (own.some((each) => each.status === "fail")) return 0;
  if (own.some((each) => each.status === "stale")) return 1;
  if (own.some((each) => each.status === "inconclusive" && /[^-.]/.test(each.marks))) return 1;
  return own.some((each) => /[x?]/.test(each.marks)) ? 2 : SOUND;
}

function closeTrial(side) {
  const open = side.querySelector('[aria-expanded="true"]');
  open?.setAttribute("aria-expanded", false);
  side.querySelector(".trial")?.remove();
  return open;
}

function drawRep(mark, index, trial) {
  const outcome = OUTCOMES[mark];
  const label = `rep ${index + 1}: ${spoken(outcome)}`;
  const attributes = { class: `rep ${outcome}`, "aria-expanded": false, "aria-label": label, title: label };
  const button = element("button", attributes, `${index + 1}`);
  button.addEventListener("click", () => {
    const side = button.closest(".side");
    if (closeTrial(side) === button) return;
    button.setAttribute("aria-expanded", true);
    side.append(drawTrial(trial, outcome));
  });
  return button;
}

function drawReps({ marks, trials }) {
  const reps = element("div", { class: "reps" });
  const drawMore = () => {
    const from = reps.querySelectorAll(".rep").length;
    const next = [...marks.slice(from, from + Math.max(from, MOST_REPS))];
    const buttons = next.map((mark, at) => drawRep(mark, from + at, trials[from + at]));
    reps.append(...buttons);
    if (from) buttons[0].focus();
    if (from + next.length === marks.length) return;
    const more = element("button", {}, `${marks.length - from - next.length} more`);
    more.addEventListener("click", () => (more.remove(), drawMore()));
    reps.append(more);
  };
  drawMore();
  return reps;
}

function drawPart(pair, side, [name, text]) {
  const at = SIDES.indexOf(side);
  const texts = SIDES.map((each) => pair[each]?.find(([other]) => other === name)?.[1] ?? "");
  const nodes = pair[SIDES[1 - at]] ? contrasted(...texts)[at] : text;
  if (!name) return element("p", { class: "said", dir: "auto" }, nodes);
  return element("div", {}, element("p", { class: "quiet small" }, name), element("pre", {}, nodes));
}

function drawSide(pair, side) {
  const found = result(pair, side);
  const score = found?.score && element("span", { class: "quiet small score" }, found.score);
  const head = element("h4", {}, side, found && badge(found.status), score);
  return element(
    "div",
    { class: `side ${side}` },
    element("div", { class: "head" }, head, found?.marks && drawReps(found)),
    pair[side].map((part) => drawPart(pair, side, part)),
    found?.why && element("p", { class: "why" }, found.why),
  );
}

function drawPair(pair) {
  const cue = element("span", { class: "quiet" }, pair.cue);
  const sides = SIDES.filter((side) => pair[side]).map((side) => drawSide(pair, side));
  const heading = element("h3", {}, `${pair.name} `, cue);
  return element("article", { class: "pair card" }, heading, element("div", { class: "sides" }, sides));
}

function drawPage() {
  const list = byId("pairs");
  const from = list.children.length;
  list.append(...matching.slice(from, from + PAGE).map(drawPair));
  const [shown, all] = [list.children.length, ladder.pairs[cell.level].length];
  const count = (number) => number.toLocaleString("en");
  const hidden = matching.length < all ? `; the filters hide ${count(all - matching.length)}` : "";
  byId("count").textContent = `Showing ${count(shown)} of ${count(all)} pair${all === 1 ? "" : "s"}${hidden}.`;
  byId("more").hidden = shown === matching.length;
  return list.children[from];
}

function mentions(pair, wanted) {
  const own = SIDES.flatMap((side) => [pair[side]?.[0][1], result(pair, side)?.why]);
  return [pair.name, pair.cue, ...own].join("\n").toLowerCase().includes(wanted);
}

function filter() {
  const wanted = byId("search").value.trim().toLowerCase();
  const most = byId("failures").checked ? SOUND - 1 : SOUND;
  matching = ladder.pairs[cell.level]
    .map((pair) => [rank(pair), pair])
    .filter(([order, pair]) => order <= most && (!wanted || mentions(pair, wanted)))
    .sort((one, other) => one[0] - other[0])
    .map(([, pair]) => pair);
  byId("pairs").replaceChildren();
  drawPage();
}

function choose(button) {
  cell = ladder.cells[button.dataset.cell];
  for (const each of cellButtons) {
    // Each table has one stop for Tab, so that folding the chosen cell away strands no other.
    const table = each.closest("table");
    const stop = table.contains(button) ? button : table.querySelector(".cell");
    each.setAttribute("aria-pressed", each === button);
    each.tabIndex = each === stop ? 0 : -1;
  }
  for (const about of document.querySelectorAll("[data-about]")) {
    about.hidden = about.dataset.about !== button.dataset.cell;
  }
  for (const figure of document.querySelectorAll("[data-of]")) {
    figure.hidden = figure.dataset.of !== button.dataset.behaviour;
  }
  filter();
}

// Up and down pass through every table. A behaviour that lacks the level is entered at its first.
function moveInLadder(from, [down, right]) {
  const rows = [...document.querySelectorAll(".ladder tbody tr")];
  let [row, column] = [rows.indexOf(from.closest("tr")), from.closest("td").cellIndex];
  while (rows[(row += down)] && (down || rows[row].cells[(column += right)])) {
    const other = down && from.closest(".many") ? rows[row].querySelector(".cell") : null;
    const button = rows[row].cells[column]?.querySelector(".cell") ?? other;
    if (!button) continue;
    button.closest("details")?.setAttribute("open", "");
    return button.focus(), choose(button);
  }
}

function moveAmongScenarios(step) {
  const sides = [...document.querySelectorAll(".side:has(.rep)")];
  const at = sides.indexOf(document.activeElement.closest(".side"));
  const side = sides[at < 0 ? 0 : at + step];
  const rep = (kind) => side?.querySelector(`.rep${kind}`);
  (rep(".fail") ?? rep(".unknown") ?? rep(""))?.focus();
}

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || target === byId("search")) return;
  if (key in ARROWS && target.matches(".cell")) moveInLadder(target, ARROWS[key]);
  else if (key === "Escape" && target.closest(".side")) closeTrial(target.closest(".side"))?.focus();
  else if (key === "j" || key === "k") moveAmongScenarios(key === "j" ? 1 : -1);
  else if (key === "f") byId("failures").click();
  else if (key === "/") byId("search").focus();
  else return;
  event.preventDefault();
}

for (const button of cellButtons) button.addEventListener("click", () => choose(button));
byId("failures").addEventListener("change", filter);
byId("search").addEventListener("input", filter);
byId("more").addEventListener("click", () => drawPage().querySelector("button")?.focus());
if (cellButtons.length) {
  document.addEventListener("keydown", onKey);
  choose(document.querySelector('[aria-pressed="true"]'));
}
