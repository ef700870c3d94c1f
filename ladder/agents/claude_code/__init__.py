"""Claude Code: the agent, its set-up, and the reader of its stream and logs."""
