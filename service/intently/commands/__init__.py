"""One file a command. Heavy imports wait until a command runs, so that --help is instant."""
