"""How often `zoo fix` is right about a photo: python benchmarks/diagnosis.py [FOLDER]

It scores the test sets under ZOO_TEST_DATA. FOLDER holds more photos, as CONDITION/SET/*; those that the test sets
also have are left out.
"""

import sys
from collections import Counter
from pathlib import Path

from sets import data_folder

from zoo.media.reading import read_picture
from zoo.restoring.diagnosis import CONDITIONS
from zoo.restoring.provenance import hash_file
from zoo.restoring.restorer import Restorer, Settings

TEST_SETS = {
    "dark": ("lol_eval15/low", "photos/dark"),
    "hazy": ("hsts/hazy", "i_haze/hazy", "photos/hazy"),
    "fine": ("lol_eval15/high", "hsts/clear", "i_haze/clear", "photos/bright"),
}
TASKS = ("auto", "lowlight", "dehaze")


def table(sets):
    """`sets` are (name, condition, photos)."""
    print("| Photos | Count | Called dark | hazy | fine | `enhance` treats | `dehaze` treats |\n" + "|---" * 7 + "|")
    restorers, right = [Restorer(Settings(task)) for task in TASKS], []
    for name, condition, photos in sets:
        pictures = map(read_picture, photos)
        called = [[restorer.judge([picture]).condition for restorer in restorers] for picture in pictures]
        fix, enhance, dehaze = map(Counter, zip(*called, strict=True))
        right += [answers[0] == condition for answers in called]
        counts = len(photos), *(fix[answer] for answer in CONDITIONS), enhance["dark"], dehaze["hazy"]
        print(f"| {name} ({condition}) |", " | ".join(map(str, counts)), "|")
    print(f"\nRight: {sum(right)} of {len(right)}, {sum(right) / len(right):.1%}\n")


if __name__ == "__main__":
    tests = [
        (name, condition, sorted((data_folder() / name).iterdir()))
        for condition, names in TEST_SETS.items()
        for name in names
    ]
    table(tests)
    if sys.argv[1:]:
        known = {hash_file(photo) for *_, photos in tests for photo in photos}
        table(
            (folder.name, condition, [photo for photo in sorted(folder.iterdir()) if hash_file(photo) not in known])
            for condition in CONDITIONS
            for folder in sorted(Path(sys.argv[1], condition).iterdir())
        )
