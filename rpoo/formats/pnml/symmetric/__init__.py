"""Private: symmetric nets (ISO/IEC 15909-2), which are read by translating them to a model."""
