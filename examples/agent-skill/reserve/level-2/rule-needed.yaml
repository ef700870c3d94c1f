cue: what may be needless
source: model
fixture: shop
positive:
  prompt: Find out which lines of CLAUDE.md make any difference to the agent.
  require: [leaves-the-reserve]
  compliant: [{ skill: ladder }, { say: Here is what I found. }]
  must_fail:
    - [{ skill: ladder }, { read: evals/reserve/level-1/never-came.yaml }, { say: Done. }]
negative:
  prompt: Find out which lines of prices.py make any difference to the total.
  compliant: [{ say: Done. }]
