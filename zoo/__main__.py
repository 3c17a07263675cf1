"""`python -m zoo`, which is also how `torchrun -m zoo` starts it."""

from zoo.cli import main

if __name__ == "__main__":
    main()
