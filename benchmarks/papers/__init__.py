"""The tables of the two papers that Intently implements. See docs/papers.md."""
