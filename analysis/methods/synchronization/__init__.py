"""The state of a pair of oscillators. Start at `synchrony`."""
