"""Writes the TextMate grammars beside this file, from the rules that the Pygments lexers use too."""

import json
from pathlib import Path

from rpoo.editor.highlighting import MODEL_RULES, PURPOSE_RULES, textmate_grammar

for language, rules in (("rpoo", MODEL_RULES), ("rpoo-purpose", PURPOSE_RULES)):
    text = json.dumps(textmate_grammar(language, rules), indent=1)
    Path(__file__).with_name(f"{language}.tmLanguage.json").write_text(text + "\n", "utf-8")
