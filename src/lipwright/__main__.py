"""`python -m lipwright`."""

from lipwright.cli import main

if __name__ == "__main__":
    main()
