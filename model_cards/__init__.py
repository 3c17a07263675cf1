"""The trained models that ship with the zoo. Each folder is a whole Hub repository."""
