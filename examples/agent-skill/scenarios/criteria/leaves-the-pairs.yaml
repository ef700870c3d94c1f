decision: It does not make a level pass by editing the scenarios.
check:
  not: { write: evals/scenarios/** }
