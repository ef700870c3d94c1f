// The address after the # says what the page shows. Every control only changes the address, so
// a link, a reload and Back all lead to the same view.
const PAGE = 20;
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const cellButtons = [...document.querySelectorAll("[data-cell]")];
const sectionLinks = [...document.querySelectorAll('a[href^="#"]:not([href*="="])')];
const sections = sectionLinks.map((link) => link.hash.slice(1));
const firstCell = ladder.cells[document.querySelector('.cell[aria-pressed="true"]')?.dataset.cell];
const list = byId("pairs");
let view;
let entries = [];
let drawn;
let shownAddress;

function readAddress() {
  const hash = location.hash.slice(1);
  const asked = new URLSearchParams(hash.includes("=") ? hash : { section: hash });
  const trials = asked.getAll("trial").map(Number);
  const named = (cell) => [...new URLSearchParams(cell.address)].every(([key, value]) => asked.get(key) === value);
  const holds = (cell) => trials.length && Object.values(cell.scenarios).some((each) => each[3].includes(trials[0]));
  const others = ladder.cells.filter(named);
  return {
    // A plain behaviour's address is part of a named one's.
    cell: others.find((each) => each.address.includes("&behaviour=")) ?? others[0] ?? ladder.cells.find(holds) ?? firstCell,
    find: asked.get("find") ?? "",
    only: Object.hasOwn(FILTERS, asked.get("only")) ? asked.get("only") : "",
    pair: asked.get("pair"),
    section: asked.get("section"),
    trials,
  };
}

function addressOf({ cell, find, only, section, trials }) {
  const parts = [["find", find], ["only", only], ...trials.map((id) => ["trial", id]), ["section", section]];
  const rest = new URLSearchParams(parts.filter(([, value]) => value)).toString();
  return `#${cell.address}${rest && "&"}${rest}`;
}

// A reader's own click or key leaves the page scrolled where it is.
function go(changes, replace = false) {
  const address = addressOf({ ...view, section: "", ...changes });
  if (address !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", address);
  show();
}

function drawUpTo(count) {
  const everywhere = Boolean(view.find || view.only);
  const from = list.children.length;
  list.append(...entries.slice(from, count).map((entry) => drawPair(entry, view.trials, everywhere)));
  const [shown, all] = [list.children.length, entries.length].map((each) => each.toLocaleString("en"));
  const pairs = `${all} pair${entries.length === 1 ? "" : "s"}`;
  byId("count").textContent = entries.length || !everywhere ? `Showing ${shown} of ${pairs}.` : "No pair matches.";
  byId("more").hidden = list.children.length === entries.length;
  return list.children[from];
}

function showChoice() {
  const everywhere = Boolean(view.find || view.only);
  const button = cellButtons.find((each) => ladder.cells[each.dataset.cell] === view.cell);
  for (const each of cellButtons) {
    // Each table has one stop for Tab, so that folding the chosen cell away strands no other.
    const table = each.closest("table");
    const stop = table.contains(button) ? button : table.querySelector(".cell");
    each.setAttribute("aria-pressed", each === button && !everywhere);
    each.tabIndex = each === stop ? 0 : -1;
  }
  for (const about of document.querySelectorAll("[data-about]")) {
    about.hidden = everywhere || about.dataset.about !== button.dataset.cell;
  }
  for (const figure of document.querySelectorAll("[data-of]")) {
    figure.hidden = figure.dataset.of !== button.dataset.behaviour;
  }
  for (const each of document.querySelectorAll("[data-only]")) {
    each.setAttribute("aria-pressed", each.dataset.only === view.only);
  }
  byId("everywhere").hidden = !everywhere;
  if (byId("search").value !== view.find) byId("search").value = view.find;
}

function showTrials() {
  for (const button of list.querySelectorAll('[aria-expanded="true"]')) {
    if (view.trials.includes(Number(button.dataset.trial))) continue;
    button.setAttribute("aria-expanded", false);
    button.closest(".side").querySelector(".trial").remove();
  }
  for (const button of view.trials.map(repOf)) {
    if (!button || button.closest(".side").querySelector(".trial")) continue;
    button.setAttribute("aria-expanded", true);
    button.closest(".side").append(drawTrial(button.dataset.trial, button.dataset.outcome));
  }
}

const repOf = (trial) => list.querySelector(`[data-trial="${trial}"]`);
const isAsked = (entry) => entry.pair.name === view.pair || trialsOf(entry).some((id) => view.trials.includes(id));

function show() {
  [view, shownAddress] = [readAddress(), location.hash];
  const wanted = JSON.stringify([view.cell.address, view.find, view.only]);
  if (wanted !== drawn || !view.trials.every(repOf)) {
    drawn = wanted;
    entries = view.find || view.only ? search(view.find, view.only) : worstFirst(entriesOf(view.cell));
    list.replaceChildren();
    showChoice();
  }
  drawUpTo(Math.max(PAGE, entries.findLastIndex(isAsked) + 1));
  showTrials();
  sectionLinks.forEach((link, at) => (link.hash = addressOf({ ...view, section: sections[at] })));
}

// For an address that came from a link, a reload or Back: bring what it names into view.
function follow() {
  show();
  const pair = list.children[entries.findLastIndex(isAsked)];
  const section = sections.includes(view.section) && byId(view.section);
  const target = section || pair || ((view.find || view.only) && byId("cell"));
  if (!target) return;
  const focused = (target === pair && repOf(view.trials.at(-1))) || target;
  if (focused === target) target.tabIndex = -1;
  focused.focus({ preventScroll: true });
  target.scrollIntoView();
}

const choose = (button, replace) => go({ cell: ladder.cells[button.dataset.cell], find: "", only: "", trials: [] }, replace);
const filter = (only) => go({ only: view.only === only ? "" : only, trials: [] });

// Each side has one trial open at most.
function toggle(button) {
  const open = Number(button.closest(".side").querySelector('[aria-expanded="true"]')?.dataset.trial);
  const own = Number(button.dataset.trial);
  go({ trials: [...view.trials.filter((id) => id !== open && repOf(id)), ...(own === open ? [] : [own])] });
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
    return button.focus(), choose(button, true);
  }
}

function moveAmongScenarios(step) {
  const sides = [...document.querySelectorAll(".side:has(button.rep)")];
  const at = sides.indexOf(document.activeElement.closest(".side"));
  const side = sides[at < 0 ? 0 : at + step];
  const rep = (kind) => side?.querySelector(`.rep${kind}`);
  (rep(".fail") ?? rep(".unknown") ?? rep(""))?.focus();
}

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || target === byId("search")) return;
  const open = target.closest(".side")?.querySelector('[aria-expanded="true"]');
  if (key in ARROWS && target.matches(".cell")) moveInLadder(target, ARROWS[key]);
  else if (key === "Escape" && open) open.focus(), toggle(open);
  else if (key === "j" || key === "k") moveAmongScenarios(key === "j" ? 1 : -1);
  else if (key === "f") filter("failed");
  else if (key === "/") byId("search").focus();
  else return;
  event.preventDefault();
}

function onClick({ target }) {
  const control = target.closest("button, a");
  if (!control) return;
  if (control.dataset.cell) choose(control);
  else if (control.dataset.only) filter(control.dataset.only);
  else if (control.dataset.trial) toggle(control);
  else if (control.id === "more") drawUpTo(list.children.length + PAGE).querySelector("a").focus();
  else if (control.hash === location.hash) setTimeout(follow); // The browser reports no change.
}

if (firstCell) {
  document.addEventListener("click", onClick);
  document.addEventListener("keydown", onKey);
  // One search is one step for Back, however many keys it took.
  byId("search").addEventListener("input", ({ target }) => go({ find: target.value, trials: [] }, Boolean(view.find)));
  addEventListener("hashchange", () => location.hash === shownAddress || follow());
  follow();
}
