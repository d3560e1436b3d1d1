"""From overrides to settings, and from settings to an agent's parts."""
