import sys

from tfc._cli import main

if __name__ == "__main__":
    sys.exit(main())
