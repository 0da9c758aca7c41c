// Renders the table of keys.

/** Returns what key can do now, and since when it is restricted. @param {Key} key @returns {Child[]} */
function renderKeyStatus(key) {
  const since = key.restricted_since ? ` since ${formatTime(key.restricted_since)}` : "";

  if (key.revoked) return [renderTag("no", "revoked"), ` revoked${since}`];
  if (key.role === "request") return [renderTag("no", ""), " not approved"];
  if (key.role === "founder" || key.role === "issuer") return ["grants and policy"];
  if (!key.max_authority) {
    const cause = key.role === "agent" ? "source removed or grant required" : "source not in the registry";
    return [renderTag("no", "revoked"), ` ${cause}${since}`];
  }

  const restriction = key.granted_authority ? ` lowered from ${key.granted_authority}${since}` : "";
  return ["up to ", renderTag(key.max_authority), restriction];
}

/** @param {Key} key */
function renderKeyRow(key) {
  const isWriter = key.role === "grant" || key.role === "agent";
  const unverifiedNote = key.role === "request" && html("span", { class: "dim" }, " (unverified)");

  /** @type {Child[]} */
  const cells = [
    html("span", {}, html("b", {}, renderText("", key.holder)), unverifiedNote),
    renderTag(key.role),
    key.source ?? "",
    html("span", { class: "status" }, ...renderKeyStatus(key)),
    isWriter && (key.scope.join(", ") || "every subject"),
    html("code", {}, key.fingerprint),
    formatTime(key.since).slice(0, "YYYY-MM-DD".length),
    isWriter && formatNumber(key.facts),
  ];
  return html("tr", {}, ...cells.map((cell) => html("td", {}, cell)));
}

/** @param {Key[]} keys */
function renderKeyTable(keys) {
  const titles = ["Holder", "Role", "Writes as", "Can write now", "On", "Fingerprint", "Since", "Believed facts"];
  const header = html("tr", {}, ...titles.map((title) => html("th", { scope: "col" }, title)));
  return populateElement(html("table", {}, header), {}, keys.map(renderKeyRow));
}
