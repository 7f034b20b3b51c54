"""Engines, which run a renderer in this process, in a pool of processes or on Dask."""
