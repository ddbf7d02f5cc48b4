"""A typed query to a tree of what laurus gets right, and that tree's spelling."""
