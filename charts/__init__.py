"""Plots as plain data, drawn by matplotlib or as the small SVG pictures of a report."""
