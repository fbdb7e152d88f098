"""For each panel of the page: the actions that it can ask for, and the view that it draws."""
