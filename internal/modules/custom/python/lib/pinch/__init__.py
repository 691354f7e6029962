"""What runs a tree's Python for Pinch."""
