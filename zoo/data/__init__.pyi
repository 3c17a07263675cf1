from .folders import check_same_size as check_same_size
from .pairing import Pair as Pair
from .pairing import match as match
from .pairing import subfolders as subfolders
from .randomness import BatchRandom as BatchRandom
from .synthetic import Canvas as Canvas
from .synthetic import SyntheticPairs as SyntheticPairs
