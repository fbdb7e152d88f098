// Activates the unpacked extension with stand-ins for VS Code and its client, and prints what it starts.
const Module = require("module");
const folder = process.argv[2];
const manifest = require(`${folder}/package.json`);
const settings = manifest.contributes.configuration.properties;

const standIns = {
  vscode: { workspace: { getConfiguration: (section) => ({ get: (key) => settings[`${section}.${key}`].default }) } },
  "vscode-languageclient/node": {
    LanguageClient: class {
      constructor(id, name, server, options) {
        this.start = async () => console.log(JSON.stringify({ server, ...options }));
      }
    },
  },
};
const load = Module._load;
Module._load = (name, ...rest) => standIns[name] ?? load(name, ...rest);
require(`${folder}/${manifest.main}`).activate();
