"""Private: place/transition nets and symmetric nets in PNML."""

NET_SUFFIXES = (".pnml", ".xml")
