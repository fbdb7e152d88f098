"""An editor for tests: a real client, with places given by the text that stands there."""

import asyncio
import re

from lsprotocol import types

PATIENCE = 60


def lines_of(text):
    return re.split(r"\r\n|\r|\n", text)


def offset(text, position):
    starts = [0, *(found.end() for found in re.finditer(r"\r\n|\r|\n", text))]
    units = lines_of(text)[position.line].encode("utf-16-le")[: 2 * position.character]
    return starts[position.line] + len(units.decode("utf-16-le"))


class Editor:
    def __init__(self, client, folder):
        self.client, self.folder, self.texts = client, folder, {}

    def uri(self, name):
        return name if ":" in name else (self.folder / name).as_uri()

    def name(self, uri):
        return uri.removeprefix(self.folder.as_uri() + "/")

    def save(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_bytes(text.encode())

    def text(self, name):
        return self.texts[name] if name in self.texts else (self.folder / name).read_bytes().decode()

    async def type(self, name, text):
        """Opens the file with this text, or changes it to that. Gives its diagnostics."""
        if name in self.texts:
            document = types.VersionedTextDocumentIdentifier(1, self.uri(name))
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        else:
            item = types.TextDocumentItem(self.uri(name), "rpoo", 0, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.texts[name] = text
        await self.checked()
        return self.problems(name)

    async def close(self, name):
        del self.texts[name]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.document(name)))
        await self.checked()

    async def checked(self):
        await asyncio.wait_for(
            self.client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS), PATIENCE
        )
        await self.outline("untitled:none")  # The answer comes after the other files' diagnostics.

    def problems(self, name):
        """Each as the text that it marks, and its message."""
        found = self.client.diagnostics.get(self.uri(name), ())
        return [(self.marked(name, each.range), each.message) for each in found]

    def marked(self, name, at):
        text = self.text(name)
        return text[offset(text, at.start) : offset(text, at.end)]

    def document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def at(self, name, context):
        """The `|` in `context` is the cursor."""
        text = self.text(name)
        lines = lines_of(text[: text.index(context.replace("|", "")) + context.index("|")])
        position = types.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)
        return {"text_document": self.document(name), "position": position}

    def places(self, locations):
        """Each as its file, its line from 1, and its text."""
        named = [(self.name(each.uri), each.range) for each in locations or ()]
        return [f"{name}:{at.start.line + 1} {self.marked(name, at)}".strip() for name, at in named]

    def edited(self, name, edits):
        text = self.text(name)
        for each in sorted(edits, key=lambda each: each.range.start, reverse=True):
            text = (
                text[: offset(text, each.range.start)] + each.new_text + text[offset(text, each.range.end) :]
            )
        return text

    def applied(self, edit):
        return {self.name(uri): self.edited(self.name(uri), each) for uri, each in edit.changes.items()}

    async def complete(self, name, text):
        await self.type(name, text.replace("|", ""))
        items = await self.client.text_document_completion_async(
            types.CompletionParams(**self.at(name, text))
        )
        return {each.label for each in items}

    async def hover(self, name, context):
        found = await self.client.text_document_hover_async(types.HoverParams(**self.at(name, context)))
        return found and found.contents.value.removeprefix("```rpoo\n").removesuffix("\n```")

    async def definition(self, name, context):
        params = types.DefinitionParams(**self.at(name, context))
        return self.places(await self.client.text_document_definition_async(params))

    async def references(self, name, context, declaration=True):
        params = types.ReferenceParams(types.ReferenceContext(declaration), **self.at(name, context))
        return self.places(await self.client.text_document_references_async(params))

    async def rename(self, name, context, new):
        params = types.RenameParams(new_name=new, **self.at(name, context))
        return self.applied(await self.client.text_document_rename_async(params))

    async def outline(self, name):
        def tree(symbols):
            return {each.name: tree(each.children or ()) for each in symbols}

        params = types.DocumentSymbolParams(self.document(name))
        return tree(await self.client.text_document_document_symbol_async(params))

    async def format(self, name):
        params = types.DocumentFormattingParams(self.document(name), types.FormattingOptions(2, True))
        return self.edited(name, await self.client.text_document_formatting_async(params))

    async def fixes(self, name, context):
        document, position = self.at(name, context).values()
        params = types.CodeActionParams(
            document, types.Range(position, position), types.CodeActionContext([])
        )
        return [
            self.applied(each.edit)[name]
            for each in await self.client.text_document_code_action_async(params)
        ]
