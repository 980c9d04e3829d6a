"""Ways in for an agent."""
