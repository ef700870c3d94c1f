"""Codex: the agent, its set-up, and the reader of its logs."""
