"""Other processes, and this one's share of the machine."""
