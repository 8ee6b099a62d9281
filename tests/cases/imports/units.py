"""A sibling that is imported both directly and through another."""

SCALE = 2.5
PREFIXES = {"kilo": 1000, "mega": 1000_000}
