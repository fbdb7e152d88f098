"""Pictures. Each `draw_` function gives a `Picture` with its DOT text, and needs no `dot` program."""
