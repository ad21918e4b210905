"""`python -m singlepixel`."""

from singlepixel.cli import main

if __name__ == "__main__":
    main()
