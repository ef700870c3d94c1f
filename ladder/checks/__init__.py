"""Evidence to verdict, a file per family."""
