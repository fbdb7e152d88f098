import sys

from rpoo.cli.main import main

sys.exit(main())
