"""What `pressrun init` works out for a template and a table that a user brings."""
