"""Values, errors and seams. Imports nothing else of pressrun."""
