"""`python -m vizinho` is the `vizinho` command."""

from vizinho.cli import main

if __name__ == "__main__":
    main()
