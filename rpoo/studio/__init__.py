"""The studio: a page in the browser, over one `Tab` for each tab that has it open."""
