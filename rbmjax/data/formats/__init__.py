"""A reader for each format, and what the readers share."""
