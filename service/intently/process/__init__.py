"""What a process needs whatever it serves: threads, logs, resources and child processes."""
