"""What would make results meaningless, or qualify them. Each check adds its findings to the notes."""
