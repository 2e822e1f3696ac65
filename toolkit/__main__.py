"""`python -m toolkit`, for launchers such as torchrun that take a module."""

from toolkit.cli.main import run

if __name__ == "__main__":
    run()
