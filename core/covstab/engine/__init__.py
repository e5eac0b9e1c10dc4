"""Tasks, and the loop that runs them on threads or on a cluster. It knows no statistics."""
