"""Runs: training into a folder, and opening that folder again."""
