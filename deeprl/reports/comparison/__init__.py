"""Tables and plots that compare runs. They do not need torch."""
