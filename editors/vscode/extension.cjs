"use strict";
const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const settings = workspace.getConfiguration("heapwalk");
  client = new LanguageClient("heapwalk", { command: settings.get("command"), args: ["lsp"] }, {
    documentSelector: [{ scheme: "file" }],
    initializationOptions: settings,
    synchronize: { configurationSection: "heapwalk" },
  });
  return client.start();
};

exports.deactivate = () => client?.stop();
