"""`rpoo compile`: machine code for all later runs."""

from __future__ import annotations

from rpoo.cli import options
from rpoo.cli.results import print_result


def compile(as_json: options.Json = False) -> None:
    """Compile the whole engine now, as for a container's image or a CI cache."""
    from rpoo.compiling import compile_kernels

    folder = compile_kernels()
    print_result(f"The engine is compiled, in {folder}", as_json, folder=str(folder))
