"""Opens, changes and closes incidents."""
