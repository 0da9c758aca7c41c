// @ts-check
// Drives `dent8 mcp VERB` with the TypeScript SDK, which checks every message against the
// protocol. It runs in a repository
// whose database a person has set to postgres.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ResourceUpdatedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

const client = new Client({ name: "dent8-test", version: "1" });
const env = /** @type {Record<string, string>} */ (process.env);
await client.connect(new StdioClientTransport({ command: "dent8", args: ["mcp", process.argv[2]], env }));

/**
 * @param {string} name
 * @param {Record<string, unknown>} args
 * @returns {Promise<Record<string, any>>}
 */
async function call(name, args) {
  const result = await client.callTool({ name, arguments: args });
  return { isError: result.isError === true, .../** @type {object} */ (result.structuredContent) };
}

/**
 * @param {string} uri
 * @returns {Promise<string>}
 */
async function read(uri) {
  const [content] = (await client.readResource({ uri })).contents;
  assert.ok("text" in content);
  return JSON.parse(content.text).value.text;
}

assert.equal((await client.listTools()).tools.length, 15);

const written = await call("assert", { subject: "repo:app", predicate: "note", value: "the cart tests need redis" });
assert.deepEqual([written.isError, written.status, written.authority], [false, "accepted", "low"]);

const database = { subject: "repo:app", predicate: "database" };
const refused = await call("supersede", { ...database, value: "mysql" });
assert.deepEqual([refused.isError, refused.code], [true, "insufficient-authority"]);
assert.equal((await call("explain", {})).code, "invalid-argument");
for (const name of ["list_facts", "conflicts", "verify"]) {
  assert.equal((await call(name, {})).status, "ok");
}
assert.match(JSON.stringify((await client.callTool({ name: "context", arguments: {} })).content), /postgres/);
assert.equal((await call("explain", database)).authority, "high");

const uri = "dent8://repo/app/database";
assert.equal((await client.listResourceTemplates()).resourceTemplates.length, 1);
assert.deepEqual((await client.listResources()).resources.map((r) => r.uri), [uri, "dent8://repo/app/note"]);
assert.equal(await read(uri), "postgres");
assert.equal((await call("replay", database)).events.at(-1).kind, "fact.retrieved");

/** @type {Promise<string>} */
const updated = new Promise((resolve) => {
  client.setNotificationHandler(ResourceUpdatedNotificationSchema, (n) => resolve(n.params.uri));
});
await client.subscribeResource({ uri });
setTimeout(() => assert.fail("no update came"), 60_000).unref();
execFileSync("dent8", ["supersede", uri, "sqlite", "--as", "human"]);
assert.equal(await updated, uri);
assert.equal(await read(uri), "sqlite");

await client.close();
console.log("done");
