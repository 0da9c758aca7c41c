// The scripts in this directory are concatenated into one module. This one loads the data, and has the only functions
// that create elements. The Go package declares the same types.

/**
 * @typedef {{kind: string, fact: string, by?: string, authority: string, source: string, holder: string, at: number,
 *   evidence: string}} Step
 */
/**
 * @typedef {{subject: string, predicate: string, policy: string, uri: string, many: boolean, steps: Step[],
 *   earlier: number, retrieved: number, used: number}} Stream
 */
/**
 * @typedef {{id: string, stream: number, value: string, authority: string, source: string, holder: string,
 *   signer: string, heading: string, appliesTo: string[], diff: string, at: number, state: string,
 *   attention: string[], restsOn: number[], notes: [string, string][]}} Fact
 */
/**
 * @typedef {{fingerprint: string, role: string, holder: string, source?: string, max_authority?: string,
 *   granted_authority?: string, restricted_since?: number, scope: string[], since: number, revoked: boolean,
 *   facts: number}} Key
 */
/** @typedef {{id: string, reasons: string[], facts: number[], commands: string[]}} ReviewItem */
/** @typedef {{path: string, globs: string[], inherited: string[]}} Directory */
/**
 * @typedef {{subject: string, log: string, tip: string, commits: number, at: number, streams: Stream[], facts: Fact[],
 *   keys: Key[], findings: string[], directories: Directory[], omittedFacts: number,
 *   review: {items: ReviewItem[], omitted: Record<string, number>, error: string}}} Data
 */
/** @typedef {Record<string, string | number>} Attributes */
/** @typedef {Node | string | false} Child */

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const MAX_ROW_VALUE_LENGTH = 300;
const SHORT_ID_LENGTH = 8;
const RIGHT_TO_LEFT_LETTER = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;

/** @type {Data} */
const data = JSON.parse(getElement("data").textContent ?? "");
const factIndexesById = new Map(data.facts.map((fact, factIndex) => [fact.id, factIndex]));

/** @param {string} id */
function getElement(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Sets attributes on element and appends the truthy children. A string becomes a text node, never markup.
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes @param {Child[]} children
 */
function populateElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, String(value));
  }
  for (const child of children) {
    if (child) element.append(child);
  }
  return element;
}

/** @param {string} name @param {Attributes} attributes @param {Child[]} children */
function html(name, attributes, ...children) {
  return populateElement(document.createElement(name), attributes, children);
}

/** @param {string} name @param {Attributes} attributes @param {Child[]} children */
function svg(name, attributes, ...children) {
  return populateElement(document.createElementNS(SVG_NAMESPACE, name), attributes, children);
}

/** @param {string} text @param {string} tone selects the color in style.css */
function renderTag(text, tone = text) {
  return html("span", { class: "tag", "data-tone": tone }, text);
}

/** Returns the writing direction of most words of text, or of its first word for a tie. @param {string} text */
function getDirection(text) {
  if (!RIGHT_TO_LEFT_LETTER.test(text)) return "ltr";

  const words = text.split(/\s+/).filter((word) => /\p{L}/u.test(word));
  const rightToLeftCount = words.filter((word) => RIGHT_TO_LEFT_LETTER.test(word)).length;
  if (2 * rightToLeftCount === words.length) return "auto";
  return 2 * rightToLeftCount > words.length ? "rtl" : "ltr";
}

/** Returns an element that shows text in its own direction. @param {string} className @param {string} text */
function renderText(className, text) {
  return html("span", { class: className, dir: getDirection(text) }, text);
}

/** Returns the heading of fact, if it has one, and its value. @param {Fact} fact @returns {Child[]} */
function renderValue(fact, maxLength = Infinity) {
  return [fact.heading && renderText("heading", fact.heading), renderText("value", fact.value.slice(0, maxLength))];
}

/** Returns a command and a button that copies it. @param {string} command */
function renderCommand(command) {
  const code = html("code", {}, command);
  const button = html("button", { type: "button", "aria-label": `Copy ${command}` }, "Copy");
  button.addEventListener("click", async () => {
    getSelection()?.selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(command);
      button.textContent = "Copied";
    } catch {
      // A page that is served over plain HTTP has no clipboard access.
      button.textContent = "Selected";
    }
  });
  return html("div", { class: "command" }, code, button);
}

/** @param {number} number */
function formatNumber(number) {
  return number.toLocaleString("en");
}

/** @param {number} count @param {string} noun */
function formatCount(count, noun) {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {Fact | Step} record */
function formatAuthor(record) {
  return `${record.holder || "an agent key"} as ${record.source}`;
}

/** @param {number} unixMilliseconds */
function formatTime(unixMilliseconds) {
  return new Date(unixMilliseconds).toISOString().slice(0, 16).replace("T", " ") + " UTC";
}

/** Returns the state of fact, unless it is believed, followed by its review reasons. @param {Fact} fact */
function listStatusLabels(fact) {
  return fact.state === "believed" ? fact.attention : [fact.state, ...fact.attention];
}

/** Returns a button that selects a fact. @param {number} factIndex */
function renderFactRow(factIndex) {
  const fact = data.facts[factIndex];
  const stream = data.streams[fact.stream];
  const scope = fact.appliesTo.length > 0 && html("small", { class: "scope" }, fact.appliesTo.join(", "));
  const text = html("span", { class: "text" }, ...renderValue(fact, MAX_ROW_VALUE_LENGTH), scope);

  return html("button", { class: "row", type: "button", "data-fact": factIndex },
    html("span", { class: "name" }, html("b", {}, stream.predicate), html("small", {}, stream.subject)),
    html("span", { class: "what" }, text, ...listStatusLabels(fact).map((label) => renderTag(label))),
    html("span", { class: "who" }, fact.authority && renderTag(fact.authority), html("small", {}, fact.source)));
}

/**
 * Appends the first pageSize items to parent, and a button for the next page. Returns the first new element.
 * @template T
 * @param {HTMLElement} parent @param {T[]} items @param {(item: T) => Element} renderItem @param {number} pageSize
 */
function appendPage(parent, items, renderItem, pageSize) {
  const elements = items.slice(0, pageSize).map((item) => renderItem(item));
  parent.append(...elements);

  const remaining = items.slice(pageSize);
  if (remaining.length > 0) {
    const label = `Show more (${formatNumber(remaining.length)} left)`;
    const button = html("button", { class: "more", type: "button" }, label);
    button.addEventListener("click", () => {
      button.remove();
      const firstElement = appendPage(parent, remaining, renderItem, pageSize);
      const focusTarget = /** @type {HTMLElement} */ (firstElement.querySelector("[data-fact]") ?? firstElement);
      focusTarget.focus();
    });
    parent.append(button);
  }
  return elements[0];
}
