"""What rules would do to some rows, before they are deployed."""
