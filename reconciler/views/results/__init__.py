"""What jobs measured, beside their points' keys: the document, and the tables that are drawn from it."""
