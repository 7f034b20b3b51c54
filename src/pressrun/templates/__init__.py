"""The built-in renderers: one folder for each kind of template, and what the kinds share."""
