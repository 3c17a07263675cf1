"""The CPU renderer's Numba kernels. Importing any of them loads Numba, so they are imported on first use."""
