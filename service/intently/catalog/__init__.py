"""Reading and changing what projects hold. A write encodes first, then commits once."""
