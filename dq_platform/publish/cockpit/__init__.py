"""The cockpit: one HTML file that shows the tables to people who will not query them."""
