"""Training jobs: what the API asks for (jobs), and the processes that do it (worker, attempt)."""
