import sys

from rpoo.cli.main import program

sys.exit(program())
