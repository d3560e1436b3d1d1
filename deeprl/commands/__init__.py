"""One file for each command, serving the shell and Python alike."""
