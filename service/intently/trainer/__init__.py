"""Jobs and models: what the API asks for (jobs, library), and the processes that do it (worker, attempt)."""
