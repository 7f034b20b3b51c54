"""QR codes, barcodes and payment codes, for every kind of template."""
