"""Private: the commands, which read arguments, call the library and print."""
