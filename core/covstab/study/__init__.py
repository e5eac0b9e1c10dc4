"""From a spec to its tables: plan, tasks, the loop that runs them, and the result."""
