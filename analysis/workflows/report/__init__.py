"""`report` and `plot`: one HTML page, and figures and tables for a paper."""
