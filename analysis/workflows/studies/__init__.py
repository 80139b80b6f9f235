"""`chaos`, `network`, `changes`, `forecast` and `reproduce`: analyses beyond a reading."""
