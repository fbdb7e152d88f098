"""What editors need: a formatter, a language server and highlighting. Nothing here loads numpy."""
