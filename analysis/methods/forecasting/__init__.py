"""Forecasts, and the change points that rest on them. Start at `forecast` and `changes`."""
