"""The plugins that ship with the zoo."""
