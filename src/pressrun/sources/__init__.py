"""Files and iterables to records, and records to manifests."""
