"""Building and running exported firmware, on the host and under QEMU."""
