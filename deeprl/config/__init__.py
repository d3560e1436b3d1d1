"""From overrides to settings. The only code that knows Hydra."""
