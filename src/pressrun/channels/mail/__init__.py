"""Mails each document to its recipient, once."""
