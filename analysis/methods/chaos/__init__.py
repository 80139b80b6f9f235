"""Is it chaos? Start at `fractal`, `lyapunov`, `cao` and `surrogates`."""
