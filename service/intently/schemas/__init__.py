"""What goes in and out of the service. Validating one of these also cleans its text."""
