"""Windows on a Dask cluster."""
