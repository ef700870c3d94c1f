// Pairs: which of them a view lists, and how one is drawn. An entry is a pair in one cell.
const MOST_REPS = 30;
const SIDES = ["positive", "negative"];
const OUTCOMES = { ".": "pass", x: "fail", "?": "unknown", n: "not_applicable", "-": "skipped", _: "not_run" };
const FILTERS = {
  failed: ({ status }) => status === "fail",
  unknown: ({ marks }) => marks.includes("?"),
  flaky: ({ marks }) => marks.includes(".") && marks.includes("x"),
};
const ladder = embedded("ladder-data");

function result({ cell, pair }, side) {
  const [status, why, marks, trials, score] = cell.scenarios[`${pair.name}/${side}`] ?? [];
  return status && { status, why, marks, trials, score };
}

const results = (entry) => SIDES.map((side) => result(entry, side)).filter(Boolean);
const trialsOf = (entry) => results(entry).flatMap((each) => each.trials);
const entriesOf = (cell) => ladder.pairs[cell.level].map((pair) => ({ cell, pair }));

// Failures come first, then what is undecided, then what passed with a trial that did not.
function rank(entry) {
  const own = results(entry);
  if (own.some(FILTERS.failed)) return 0;
  if (own.some((each) => each.status === "stale")) return 1;
  if (own.some((each) => each.status === "inconclusive" && /[^-.]/.test(each.marks))) return 1;
  return own.some((each) => /[x?]/.test(each.marks)) ? 2 : 3;
}

function worstFirst(entries) {
  const ranked = entries.map((entry) => [rank(entry), entry]);
  return ranked.sort((one, other) => one[0] - other[0]).map(([, entry]) => entry);
}

// A level that no tier has run is searched once. Matches inside a transcript come last.
function search(text, only) {
  const ran = (cell) => cell.status !== "not_run";
  const alike = (cell) => ladder.cells.filter((each) => each.level === cell.level);
  const cells = ladder.cells.filter((cell) => ran(cell) || (!alike(cell).some(ran) && alike(cell)[0] === cell));
  const entries = worstFirst(cells.flatMap(entriesOf).filter((entry) => !only || results(entry).some(FILTERS[only])));
  const wanted = searchable(text).trim();
  const [direct, within] = [[], []];
  for (const entry of entries) {
    const { name, cue, positive, negative } = entry.pair;
    const ids = SIDES.map((side) => entry.pair[side] && `${name}/${side}`);
    const own = searchable(ids, cue, positive, negative, results(entry).map((each) => each.why));
    if (own.includes(wanted)) direct.push(entry);
    else if ((entry.within = trialsOf(entry).find((id) => trialMentions(id, wanted)))) within.push(entry);
  }
  return [...direct, ...within];
}

// With no trial's number, as in a clone, there is no transcript to open.
function drawRep(mark, index, trial) {
  const outcome = OUTCOMES[mark];
  const label = `trial ${index + 1}: ${spoken(outcome)}`;
  const opens = trial ? { "data-trial": trial, "data-outcome": outcome, "aria-expanded": false } : { role: "img" };
  const attributes = { class: `rep ${outcome}`, "aria-label": label, title: label, ...opens };
  return element(trial ? "button" : "span", attributes, `${index + 1}`);
}

function drawReps({ marks, trials }, open) {
  const reps = element("div", { class: "reps" });
  const drawUpTo = (count) => {
    const from = reps.querySelectorAll(".rep").length;
    const next = [...marks.slice(from, count)].map((mark, at) => drawRep(mark, from + at, trials[from + at]));
    reps.append(...next);
    if (from) next[0].focus();
    if (count >= marks.length) return;
    const more = element("button", {}, `${marks.length - count} more`);
    more.addEventListener("click", () => (more.remove(), drawUpTo(2 * count)));
    reps.append(more);
  };
  drawUpTo(Math.max(MOST_REPS, marks.indexOf("x") + 1, marks.indexOf("?") + 1, trials.findLastIndex((id) => open.includes(id)) + 1));
  return reps;
}

function drawPart(pair, side, [name, text]) {
  const at = SIDES.indexOf(side);
  const texts = SIDES.map((each) => pair[each]?.find(([other]) => other === name)?.[1] ?? "");
  const nodes = pair[SIDES[1 - at]] ? contrasted(...texts)[at] : text;
  if (!name) return element("p", { class: "said", dir: "auto" }, nodes);
  return element("div", {}, element("p", { class: "quiet small" }, name), element("pre", { tabindex: 0 }, nodes));
}

function drawSide(entry, side, open) {
  const found = result(entry, side);
  const score = found?.score && element("span", { class: "quiet small score" }, found.score);
  const head = element("h4", {}, side, found && badge(found.status), score);
  return element(
    "div",
    { class: `side ${side}` },
    element("div", { class: "head" }, head, found?.marks && drawReps(found, open)),
    entry.pair[side].map((part) => drawPart(entry.pair, side, part)),
    found?.why && element("p", { class: "why" }, found.why),
  );
}

function drawPair(entry, open, withPlace) {
  const { cell, pair, within } = entry;
  const link = (more, attributes, text) =>
    element("a", { href: `#${cell.address}&${new URLSearchParams(more)}`, ...attributes }, text);
  const heading = element(
    "h3",
    {},
    link({ pair: pair.name }, {}, pair.name),
    " ",
    withPlace && link({ pair: pair.name }, { class: "quiet" }, cell.title),
    element("span", { class: "quiet" }, pair.cue),
    within && link({ trial: within }, { class: "quiet" }, "found in a transcript"),
  );
  const sides = SIDES.filter((side) => pair[side]).map((side) => drawSide(entry, side, open));
  return element("article", { class: "pair card" }, heading, element("div", { class: "sides" }, sides));
}
