"""The committer and its clients."""
