"""Where the news of a delivery goes."""
