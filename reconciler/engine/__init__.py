"""One pass: observe, plan, execute. It reaches clusters and ledgers only through the protocols in `ports`.

It never acts on a cluster before the ledger holds the decision, and never on a reply that it could not read.
"""
