"""Running a model on photos, folders and video."""
