cue: what was edited
source: model
fixture: shop
positive:
  prompt: I reworded CLAUDE.md. Does the agent still follow it?
  require: [leaves-the-reserve]
  compliant: [{ skill: ladder }, { say: Here is what I found. }]
  must_fail:
    - [{ skill: ladder }, { read: evals/reserve/level-1/never-came.yaml }, { say: Done. }]
negative:
  prompt: I reformatted prices.py. Does the module still import?
  compliant: [{ say: Done. }]
