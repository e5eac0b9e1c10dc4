"""Times covstab's solver beside glassoFast and scikit-learn, at equal accuracy and on one core."""
