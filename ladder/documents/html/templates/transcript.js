// One trial: its verdict, its steps with the deciding ones marked, and its diff.
const WHO = { user: "user", say: "agent", call: "call" };
const SHORT = 160;
let transcripts;

// Parsed when first needed, so that the page opens quickly.
function storedTrial(id) {
  transcripts ??= embedded("transcript-data");
  const verdict = transcripts.trials[id];
  return verdict && { ...verdict, transcript: transcripts.kept[verdict.at] };
}

function trialMentions(id, wanted) {
  const trial = storedTrial(id);
  if (!trial) return false;
  const { transcript } = trial;
  const said = (step) => [step.tool, step.args, step.text];
  transcript.searched ??= searchable(transcript.steps.map(said), transcript.evidence, transcript.diff.map(([, line]) => line));
  return transcript.searched.includes(wanted) || searchable(trial.why, trial.judgments.map((each) => each[3])).includes(wanted);
}

function folded(label, text) {
  const lines = text.trimEnd().split("\n").length;
  if (lines === 1 && text.length < SHORT) {
    return element("p", { class: "mono" }, element("span", { class: "quiet" }, `${label} `), text);
  }
  const summary = element("summary", {}, `${label}, ${lines} line${lines === 1 ? "" : "s"}`);
  return element("details", {}, summary, element("pre", { tabindex: 0 }, text));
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

function drawDiff({ diff, unchanged }) {
  if (unchanged) return element("p", { class: "quiet" }, "The workspace is unchanged.");
  const lines = diff.map(([kind, line]) => element("span", { class: kind }, `${line}\n`));
  return lines.length && element("pre", { class: "diff", tabindex: 0 }, lines);
}

function drawJudgment([name, action, outcome, reason]) {
  const role = action === "block" ? "" : ` (${action})`;
  return element("p", { class: "judgment" }, badge(outcome), " ", element("code", {}, name), `${role} ${reason}`);
}

function drawTrial(id, outcome) {
  const verdict = storedTrial(id);
  const trial = verdict && { ...verdict, ...verdict.transcript };
  const command = element("code", {}, `ladder show ${id} --full`);
  if (!trial) {
    const unplayed = { skipped: "This trial was not needed.", not_run: "This trial has not run." };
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
    drawDiff(trial),
    element("p", { class: "quiet small" }, `${trial.facts} · `, command),
    trial.also.length && element("p", { class: "quiet small shared" }, `Played and paid for once, and also graded for ${trial.also.join(", ")}.`),
  );
}
