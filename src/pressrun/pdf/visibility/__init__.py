"""The check for unseen content: text that is in a finished PDF, and that a reader cannot see."""
