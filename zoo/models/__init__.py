"""Building, saving, publishing, importing and exporting models."""
