"""The worst case: how far an estimate can move, and which rows move it."""
