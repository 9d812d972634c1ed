"""Kernels that find the limits of a host or a device."""
