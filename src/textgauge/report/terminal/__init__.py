"""Tables for the terminal and the notebook, a module per kind of result."""
