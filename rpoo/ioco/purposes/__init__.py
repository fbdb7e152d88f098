"""Private: test purposes, from `.aut` files, `.purpose` files and scenarios."""
