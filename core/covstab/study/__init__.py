"""From a spec to its tasks: the design, its limits and sizes, and the plan."""
