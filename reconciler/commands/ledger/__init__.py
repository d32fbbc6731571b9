"""Looking after the ledger itself."""
