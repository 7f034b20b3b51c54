"""Word templates: one filling, and two engines that lay out what it gives."""
