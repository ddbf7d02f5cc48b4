"""A typed query to the cluster's query DSL."""
