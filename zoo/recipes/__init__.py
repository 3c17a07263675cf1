"""Recipes: inert YAML that assembles registered components."""
