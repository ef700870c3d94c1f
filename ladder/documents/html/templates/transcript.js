// One trial: its verdict, its steps with the deciding ones marked, and its diff.
const WHO = { user: "user", say: "agent", call: "call" };
const DIFF_LINES = { "+": "added", "-": "removed", "@": "quiet" };
const SHORT = 160;
let transcripts; // Parsed when the first rep is opened, so that the page opens quickly.

function folded(label, text) {
  const lines = text.trimEnd().split("\n").length;
  if (lines === 1 && text.length < SHORT) {
    return element("p", { class: "mono" }, element("span", { class: "quiet" }, `${label} `), text);
  }
  const summary = element("summary", {}, `${label}, ${lines} line${lines === 1 ? "" : "s"}`);
  return element("details", {}, summary, element("pre", {}, text));
}

function drawStep(step, number, deciding) {
  const head = element(
    "p",
    { class: "who" },
    `${number} ${step.sub ? "subagent " : ""}${WHO[step.kind]} `,
    step.tool && element("code", {}, step.tool),
    step.result && step.result !== "ok" && badge(step.result),
    deciding && element("b", { class: "decides" }, "deciding step"),
  );
  const body =
    step.kind === "call"
      ? [step.args.map(([name, value]) => folded(name, value)), step.text && folded("output", step.text)]
      : element("p", { class: "said", dir: "auto" }, step.text);
  const classes = ["step", step.sub && "sub", deciding && "deciding"].filter(Boolean);
  return element("li", { class: classes.join(" ") }, head, body);
}

function drawDiff(diff) {
  if (!diff) return element("p", { class: "quiet" }, "The workspace is unchanged.");
  const lines = diff.trimEnd().split("\n").map((line) => {
    const kind = /^(\+\+\+|---) /.test(line) ? "file" : (DIFF_LINES[line[0]] ?? "");
    return element("span", { class: kind }, `${line}\n`);
  });
  return element("pre", { class: "diff" }, lines);
}

function drawJudgment([name, action, outcome, reason]) {
  const role = action === "block" ? "" : ` (${action})`;
  return element("p", { class: "judgment" }, badge(outcome), " ", element("code", {}, name), `${role} ${reason}`);
}

function drawTrial(id, outcome) {
  transcripts ??= embedded("transcript-data");
  const verdict = transcripts.trials[id];
  const trial = verdict && { ...verdict, ...transcripts.kept[verdict.at] };
  const command = element("code", {}, `ladder show ${id} --full`);
  if (!trial) {
    const unplayed = { skipped: "This rep was not needed.", not_run: "This rep has not run." };
    const why = unplayed[outcome] ?? ["This transcript was left out of the page. Read it with ", command];
    return element("div", { class: "trial" }, element("p", {}, badge(outcome), " ", why));
  }
  const steps = trial.steps.map((step, at) => drawStep(step, at + 1, trial.deciding.includes(at + 1)));
  return element(
    "div",
    { class: "trial" },
    element("p", {}, badge(outcome), " ", trial.why),
    trial.judgments.map(drawJudgment),
    element("ol", { class: "steps" }, steps),
    trial.evidence.map(([name, value]) => folded(`evidence ${name}`, value)),
    drawDiff(trial.diff),
    element("p", { class: "quiet small" }, `${trial.facts} · `, command),
    trial.also.length && element("p", { class: "quiet small shared" }, `Played and paid for once, and also graded for ${trial.also.join(", ")}.`),
  );
}
