import sys

from ted_policy.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
