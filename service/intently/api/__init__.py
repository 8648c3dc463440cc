"""HTTP: one file of routes a feature. Routes hold no logic."""
