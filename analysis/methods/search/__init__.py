"""The exact nearest-neighbour search. Start at `neighbors`."""
