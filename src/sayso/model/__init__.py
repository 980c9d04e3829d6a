"""The shared nouns: `events` (what happened), `findings` (what sayso concludes) and `replies` (what a host is told)."""
