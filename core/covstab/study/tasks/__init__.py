"""What runs on a worker. Each task is a pure function of the design and its arguments."""
