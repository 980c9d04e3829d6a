"""The shared nouns: `events` (what happened), `findings` (what sayso concludes), `replies` (what a host is told)."""
