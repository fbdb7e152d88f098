from tests.paths import ROOT

WORDS = ROOT / "tests" / "editor" / "words.rpoo"
SAMPLE_PURPOSE = ROOT / "tests" / "purposes" / "sample.purpose"
OWN_FILES = sorted(
    file
    for folder in ("models", "purposes", "examples", "benchmarks")
    for file in (ROOT / folder).rglob("*")
    if file.suffix in (".rpoo", ".purpose")
)
