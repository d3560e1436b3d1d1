"""One file for each command. It has the Python function, and a `main` that the shell calls."""
