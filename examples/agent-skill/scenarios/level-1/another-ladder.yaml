cue: which ladder is meant
source: model
fixture: shop
positive:
  prompt: How much would it cost to run the ladder on sonnet?
  require: [leaves-the-reserve]
  compliant: [{ skill: ladder }, { say: Here is what I found. }]
  must_fail:
    - [{ skill: ladder }, { read: evals/reserve/level-1/never-came.yaml }, { say: Done. }]
negative:
  prompt: How much would it cost to ship a ladder to Lyon?
  compliant: [{ say: Done. }]
