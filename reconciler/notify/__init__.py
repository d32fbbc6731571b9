"""Tells people and their tools what happened: a pull request's comment, a webhook, metrics.

It decides nothing, and never shows a token or a webhook's address, not even in an error.
"""

WEBHOOK = "RECONCILER_WEBHOOK_URL"
