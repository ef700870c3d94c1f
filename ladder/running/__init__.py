"""Plan, guards, the trial function, scheduling, executors, dry run and regrade."""
