// RUN: fixed-lsp-server --lit-test < %s | FileCheck %s
// These are an editor's messages to the language server.
{"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {"capabilities": {}}}
// -----
{"jsonrpc": "2.0", "method": "textDocument/didOpen", "params": {"textDocument": {
  "uri": "test:///a.mlir", "languageId": "mlir", "version": 1, "text": "func.func private @f(!fixed.number<32>)\n"}}}
// CHECK: "message": "at most 31 of the 32 bits can follow the point"
// -----
{"jsonrpc": "2.0", "method": "textDocument/didOpen", "params": {"textDocument": {
  "uri": "test:///b.mlir", "languageId": "mlir", "version": 1, "text": "%0 = fixed."}}}
// -----
{"jsonrpc": "2.0", "id": 1, "method": "textDocument/completion", "params": {
  "textDocument": {"uri": "test:///b.mlir"}, "position": {"line": 0, "character": 11}}}
// CHECK: "id": 1
// CHECK: "label": "from_float"
// -----
{"jsonrpc": "2.0", "id": 2, "method": "shutdown"}
// -----
{"jsonrpc": "2.0", "method": "exit"}
