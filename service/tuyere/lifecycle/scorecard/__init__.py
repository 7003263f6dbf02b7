"""The scorecard: the ledger's answers, joined to what then happened.

When an answer is recorded, its task's scorer notes the inputs and the naive answer of that
moment. Later it turns each entry into claims, and settles them against the stored data.
"""
