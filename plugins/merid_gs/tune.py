import os


def T(k, d):
    return type(d)(os.environ.get(k, d))
