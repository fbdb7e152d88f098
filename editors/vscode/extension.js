const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = async () => {
  const command = vscode.workspace.getConfiguration("rpoo").get("path");
  // The client speaks over stdio by default. Naming that transport would add `--stdio` to the arguments.
  client = new LanguageClient("rpoo", "rpoo", { command, args: ["lsp"] }, {
    documentSelector: [{ language: "rpoo" }, { language: "rpoo-purpose" }],
  });
  try {
    await client.start();
  } catch {
    vscode.window.showErrorMessage(
      `Could not start \`${command} lsp\`. Install rpoo with its extra "editor", or set rpoo.path.`,
    );
  }
};

exports.deactivate = () => (client?.isRunning() ? client.stop() : undefined);
