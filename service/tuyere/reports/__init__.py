"""What happened on a unit, from its stored data and from what the ledger says of it."""
