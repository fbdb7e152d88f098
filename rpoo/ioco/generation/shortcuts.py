"""Leaves out of the after-sets the states that can only go on silently, so that fewer sets differ."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from rpoo.ioco.compiled.product import Product


def with_shortcuts(product: Product) -> Product:
    """An edge into such a state leads to the next that is not one. A LOCK must not get lost that way."""
    first, visible, end = product.offsets[:-1], product.visible, product.offsets[1:]
    if not len(product.targets):
        return product
    following = product.targets.take(first, mode="clip")
    has_lock = (end > visible) & (product.label_ids.take(visible, mode="clip") == len(product.labels) - 1)
    is_skipped = (visible == first + 1) & (end == visible + (has_lock & has_lock[following]))
    ahead = np.where(is_skipped, following, np.arange(product.states, dtype=np.int32))
    for _ in range(product.states.bit_length()):  # Each turn doubles the distance.
        ahead, before = ahead[ahead], ahead
        if np.array_equal(ahead, before):
            break
    return replace(product, targets=ahead[product.targets])
