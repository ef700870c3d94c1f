"""Ways to grow a suite and its wording: import, generate, audit and tune."""
