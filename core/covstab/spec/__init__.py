"""What a user asks for: the spec, its documents, their validation, and the data that they name."""
