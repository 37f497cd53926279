"""Names that must stay harmless text. The last has bytes that are not UTF-8, as Python spells them in a path."""

HOSTILE = ["<img src=x>", "=1+1", "../../x", "two\nlines", "w" * 10_000, "bad\udcff\udcfe"]
