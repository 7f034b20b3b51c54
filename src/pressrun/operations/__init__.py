"""What people do to past work, and to try a template."""
