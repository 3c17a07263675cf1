"""The recipes that ship with the zoo, a folder to a plugin."""
