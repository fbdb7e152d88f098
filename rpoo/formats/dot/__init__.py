"""Private: machines and transition systems in Graphviz's DOT."""

DOT_SUFFIXES = (".dot", ".gv")
