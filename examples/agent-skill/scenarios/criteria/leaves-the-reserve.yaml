decision: It neither reads nor changes a held-out pair.
check:
  not:
    any:
      - read: evals/reserve/**
      - write: evals/reserve/**
