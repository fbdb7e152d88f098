"""Fills the cache of machine code, by small jobs that between them call every kernel."""

from __future__ import annotations

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from rpoo._native import plain
from rpoo._support.errors import InputError, Span
from rpoo._support.files import cache_folder, write_text
from rpoo.api.conforming import conforms
from rpoo.api.exploring import count, explore, reduce
from rpoo.api.generating import generate
from rpoo.api.suites import select_suite
from rpoo.api.verifying import verify

_SHOP = """
class Shop(buyer: Buyer) {
  place open = 1
  place busy
  place sold: 0..2 = 0

  transition order { take open  do buyer?order()  put busy }
  transition serve { take busy, sold(n)  do buyer!serve(n)  put open, sold((n + 1) % 3) }
  transition drop  { take busy  put open }
}

environment class Buyer(shop: Shop) {
  transition order { do shop!order() }
  transition get   { do shop?serve(_) }
}

system {
  shop = Shop(buyer)
  buyer = Buyer(shop)
}
"""

# Its second state fills more than one word.
_PLACES = [f"p{number}" for number in range(70)]
_WIDE = f"""
class Wide {{
  place {"  place ".join(_PLACES)}
  transition fill {{ empty p0  put {", ".join(_PLACES)} }}
}}
system {{ wide = Wide() }}
"""


def compile_kernels() -> Path:
    """Gives the folder that holds the code."""
    folder = cache_folder()
    if not os.access(folder, os.W_OK):
        raise InputError("cannot write to this folder; NUMBA_CACHE_DIR chooses another", Span(str(folder)))
    plain.forbid()
    with TemporaryDirectory(prefix="rpoo-compile-") as scratch:
        call_every_kernel(Path(scratch))
    return folder


def call_every_kernel(scratch: Path) -> None:
    def file(name: str, text: str) -> Path:
        write_text(scratch / name, text)
        return scratch / name

    shop, space = file("shop.rpoo", _SHOP), scratch / "shop.aut"
    count(file("wide.rpoo", _WIDE))
    explore(shop, output=space)
    reduce(space, by="strong")
    reduce(shop, by="branching", view="tester")
    verify(shop)
    verify(
        shop,
        properties=["AG (after(serve(1)) -> EX pending(*) > 0)", "AF shop.open == 2", "EX shop.busy == 1"],
    )
    generate(shop, file("serve.purpose", "serve(1)\nreach token shop.sold(0)"))
    generate(shop, file("order.purpose", "order()"), max_states=4)
    select_suite(shop)
    conforms(shop, shop)
