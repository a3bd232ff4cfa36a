"""`python -m semimix_cli`."""

from semimix_cli.cli.app import main

if __name__ == "__main__":
    main()
