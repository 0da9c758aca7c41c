// Renders the details of one fact with its commands and its history.

const OTHER_FACTS_PAGE_SIZE = 5;
const STEPS_PAGE_SIZE = 200;

/** The indexes of the facts of each stream. @type {number[][]} */
const factIndexesByStream = data.streams.map(() => []);
for (const [factIndex, fact] of data.facts.entries()) {
  factIndexesByStream[fact.stream].push(factIndex);
}

const reviewItemsByFact = new Map(data.review.items.flatMap((item) => item.facts.map((index) => [index, item])));

/**
 * Returns the steps of the stream of fact, latest first. For a stream of many values, it returns only those of fact
 * and of the facts that it superseded.
 * @param {Fact} fact
 */
function listSteps(fact) {
  const stream = data.streams[fact.stream];
  const steps = stream.steps.toReversed();
  if (!stream.many) return steps;

  const lineageIds = new Set([fact.id]);
  for (const step of steps) {
    if (step.kind === "superseded" && lineageIds.has(step.by ?? "")) lineageIds.add(step.fact);
  }
  return steps.filter((step) => lineageIds.has(step.fact));
}

/** @param {string | undefined} id */
function findFact(id) {
  return data.facts[factIndexesById.get(id ?? "") ?? -1];
}

/** @param {Step} step */
function renderStep(step) {
  const fact = findFact(step.fact);
  const otherFact = findFact(step.by);
  const otherHeading = otherFact?.heading ? `${otherFact.heading}: ` : "";
  const otherValue = otherFact && renderText("", otherHeading + otherFact.value.slice(0, MAX_ROW_VALUE_LENGTH));

  return html("li", { "data-tone": step.kind },
    html("time", {}, formatTime(step.at)),
    html("b", {}, step.kind),
    ` by ${formatAuthor(step)}, at ${step.authority} `,
    html("code", { class: "dim" }, step.fact.slice(0, SHORT_ID_LENGTH)),
    ...(fact ? renderValue(fact, MAX_ROW_VALUE_LENGTH) : []),
    otherValue && html("small", {}, "with ", otherValue),
    step.evidence && html("small", {}, renderText("", step.evidence)));
}

/** @param {Fact} fact @returns {Child[]} */
function renderHistory(fact) {
  const stream = data.streams[fact.stream];
  const timeline = html("ol", { class: "timeline" });
  appendPage(timeline, listSteps(fact), renderStep, STEPS_PAGE_SIZE);
  if (stream.earlier > 0) {
    const omission = `${formatCount(stream.earlier, "earlier event")} of the stream omitted; `;
    timeline.append(html("li", { class: "dim" }, omission, html("code", {}, "dent8 replay"), " shows them all."));
  }

  const isUsed = stream.retrieved + stream.used > 0;
  const usage = `The stream was retrieved ${formatCount(stream.retrieved, "time")}, ` +
    `and used in ${formatCount(stream.used, "decision")}.`;
  return [html("h3", {}, "History, latest first"), timeline, isUsed && html("p", { class: "dim" }, usage)];
}

/** @param {number} factIndex @returns {Child[]} */
function renderOtherFacts(factIndex) {
  const streamIndex = data.facts[factIndex].stream;
  const disputeIndexes = reviewItemsByFact.get(factIndex)?.facts ?? [];
  const streamIndexes = data.streams[streamIndex].many ? [] : factIndexesByStream[streamIndex];
  const otherIndexes = [...new Set([...disputeIndexes, ...streamIndexes])].filter((index) => index !== factIndex);
  const rows = html("div", {});
  appendPage(rows, otherIndexes, renderFactRow, OTHER_FACTS_PAGE_SIZE);
  return [otherIndexes.length > 0 && html("h3", {}, "Also in this stream"), rows];
}

/** @param {number} factIndex @returns {Child[]} */
function renderDerivations(factIndex) {
  const hasDerivations = data.facts[factIndex].restsOn.length > 0 || dependentsByIndex.has(factIndex);
  return hasDerivations ? [html("h3", {}, "Derivations"), renderGraph(factIndex)] : [];
}

/** @param {string} diff @returns {Child[]} */
function renderDiff(diff) {
  if (!diff) return [];

  const lines = diff.trimEnd().split("\n").map((line) => html("div", { "data-prefix": line.charAt(0) }, line));
  return [html("h3", {}, "Change to the cited content"), html("pre", { class: "diff" }, ...lines)];
}

/** @param {number} factIndex @returns {Child[]} */
function renderActions(factIndex) {
  const item = reviewItemsByFact.get(factIndex);
  if (!item) return [];

  const isDispute = item.facts.length > 1;
  const side = isDispute && html("p", { class: "dim" }, `This fact is side ${item.facts.indexOf(factIndex) + 1}.`);
  return [html("h3", {}, "To resolve it"), side, ...item.commands.map(renderCommand)];
}

/** @param {number} factIndex @returns {Child[]} */
function renderFactDetails(factIndex) {
  const fact = data.facts[factIndex];
  const stream = data.streams[fact.stream];
  const tags = [fact.state, fact.authority, ...fact.attention].filter(Boolean).map((label) => renderTag(label));
  const notes = [
    ["written", fact.signer && `${formatTime(fact.at)}, by ${formatAuthor(fact)}`],
    ["applies to", fact.appliesTo.join(", ")],
    ...fact.notes,
    ["key", fact.signer],
    ["fact", fact.id.slice(0, SHORT_ID_LENGTH)],
    ["URI", stream.uri],
    ["policy", stream.policy],
  ].filter(([, text]) => text);

  return [
    html("p", { class: "dim" }, stream.subject),
    html("h2", {}, stream.predicate),
    ...renderValue(fact),
    html("div", { class: "tags" }, ...tags),
    html("dl", {}, ...notes.flatMap(([label, text]) => [html("dt", {}, label), html("dd", {}, renderText("", text))])),
    ...renderDiff(fact.diff),
    ...renderOtherFacts(factIndex),
    ...renderActions(factIndex),
    ...renderHistory(fact),
    ...renderDerivations(factIndex),
  ];
}
