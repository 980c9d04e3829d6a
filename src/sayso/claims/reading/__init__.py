"""From a message to its claims: Markdown structure, then words, then clauses, then what each clause asserts."""
