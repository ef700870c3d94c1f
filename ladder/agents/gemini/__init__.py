"""Gemini CLI: its set-up, and the readers of its output and logs."""
