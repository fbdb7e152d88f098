import re


def without_passing_remarks(text):
    """Leaves out progress and the note on compiling, which depend on the machine's speed and state."""
    return re.sub(r"^(compiling the engine|\[\d+ s\] ).*\n", "", text, flags=re.MULTILINE)
