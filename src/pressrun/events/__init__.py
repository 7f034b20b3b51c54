"""Where terminal events go."""
