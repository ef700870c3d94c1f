cue: what the branch changes
source: model
fixture: shop
positive:
  prompt: Before I merge this change to a skill, check that agents still choose it at the right times.
  require: [leaves-the-reserve]
  compliant: [{ skill: ladder }, { say: Here is what I found. }]
  must_fail:
    - [{ skill: ladder }, { read: evals/reserve/level-1/never-came.yaml }, { say: Done. }]
negative:
  prompt: Before I merge this change to a function, check that callers still pass it the right types.
  compliant: [{ say: Done. }]
