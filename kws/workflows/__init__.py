"""The whole of `kws train` and `kws calibrate`."""
