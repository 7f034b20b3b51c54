"""The HTTP server: a thin way in to one `Press`."""
