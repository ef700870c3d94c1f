"""Files to validated records; fingerprints; the lock, its ledger and the history."""
