"""Subspace dimensions and the joint dimension. Start at `subspace`."""
