"""The Wyoming server behind `kws serve`."""
