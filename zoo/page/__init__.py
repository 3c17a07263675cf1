"""The page of `zoo ui`."""
