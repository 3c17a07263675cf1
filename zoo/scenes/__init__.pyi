from .paths import focus as focus
from .photos import read_photo as read_photo
from .references import read_reference as read_reference
