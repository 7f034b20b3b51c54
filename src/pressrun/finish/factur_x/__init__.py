"""Factur-X, also called ZUGFeRD: an invoice as XML, inside its PDF."""
