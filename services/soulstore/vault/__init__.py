"""The soul's files, written atomically and accounted for in a hash-chained ledger."""
