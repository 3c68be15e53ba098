"""A registry file -> grids of cells, with one module for each format."""
