// Prints the text and the scope of each token in the files, by the tokenizer that VS Code uses.
const fs = require("fs");
const path = require("path");
const [folder, ...files] = process.argv.slice(2);
const load = require("module").createRequire(path.join(folder, "package.json"));
const [textmate, oniguruma] = [load("vscode-textmate"), load("vscode-oniguruma")];
const { languages, grammars } = load("./package.json").contributes;

const registry = new textmate.Registry({
  onigLib: oniguruma.loadWASM(fs.readFileSync(load.resolve("vscode-oniguruma/release/onig.wasm")).buffer).then(() => oniguruma),
  loadGrammar: async (scope) => load("./" + grammars.find((each) => each.scopeName === scope).path),
});

async function scopes(file) {
  const { id } = languages.find((each) => each.extensions.includes(path.extname(file)));
  const grammar = await registry.loadGrammar(grammars.find((each) => each.language === id).scopeName);
  return fs.readFileSync(file, "utf8").split("\n").flatMap((line) =>
    grammar.tokenizeLine(line, textmate.INITIAL).tokens
      .filter((token) => token.scopes.length > 1)
      .map((token) => [line.slice(token.startIndex, token.endIndex), token.scopes.at(-1)]));
}

Promise.all(files.map(scopes)).then((all) => console.log(JSON.stringify(all)));
