"""Rows of cells, from a delimited file or a sheet: their header, their columns and their examples."""
