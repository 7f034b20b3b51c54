"""What is done to a document after rendering, in the workers."""
