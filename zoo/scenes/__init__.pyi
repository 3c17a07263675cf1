from .paths import focus as focus
from .photos import check_reference as check_reference
from .photos import read_photo as read_photo
from .photos import resized as resized
from .photos import size_of as size_of
