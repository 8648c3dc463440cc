"""Between a project and a file. The readers and writers themselves are in intently.formats."""
