// Renders derivations as graphs, with each basis to the left of the facts that depend on it.

const NODE_WIDTH = 204;
const NODE_HEIGHT = 60;
const COLUMN_WIDTH = 240;
const ROW_HEIGHT = 72;
const GRAPH_MARGIN = 2;
const MAX_GRAPH_NODES = 60;

/** The indexes of the facts that depend directly on a fact, by its index. @type {Map<number, number[]>} */
const dependentsByIndex = new Map();
for (const [factIndex, fact] of data.facts.entries()) {
  for (const basisIndex of fact.restsOn) {
    const dependents = dependentsByIndex.get(basisIndex) ?? [];
    dependents.push(factIndex);
    dependentsByIndex.set(basisIndex, dependents);
  }
}

/** Returns the facts that derivations connect to startIndex, the nearest first. @param {number} startIndex */
function listConnectedFacts(startIndex) {
  const indexes = new Set([startIndex]);
  for (const factIndex of indexes) {
    for (const neighborIndex of [...data.facts[factIndex].restsOn, ...dependentsByIndex.get(factIndex) ?? []]) {
      indexes.add(neighborIndex);
    }
  }
  return [...indexes];
}

/** Returns the connected components of the derivations. Each fact is in at most one. */
function listTrees() {
  const visitedIndexes = new Set();
  const trees = [];
  for (const basisIndex of dependentsByIndex.keys()) {
    if (visitedIndexes.has(basisIndex)) continue;

    const tree = listConnectedFacts(basisIndex);
    tree.forEach((factIndex) => visitedIndexes.add(factIndex));
    trees.push(tree);
  }
  return trees;
}

/** Returns text as one line of at most maxLength code points. @param {string} text @param {number} maxLength */
function truncateLine(text, maxLength) {
  const codePoints = [...text.slice(0, 2 * maxLength + 2).replaceAll("\n", " ")];
  if (codePoints.length <= maxLength) return codePoints.join("");
  return codePoints.slice(0, maxLength - 1).join("") + "…";
}

/** @param {number} factIndex @param {number} x @param {number} y */
function renderNode(factIndex, x, y) {
  const fact = data.facts[factIndex];
  const stream = data.streams[fact.stream];
  const name = `${stream.subject} ${stream.predicate}`;
  const statusLabels = listStatusLabels(fact);
  const value = fact.heading ? `${fact.heading}: ${fact.value}` : fact.value;
  const isRightToLeft = getDirection(value) === "rtl";
  const valueAttributes = isRightToLeft ? { x: NODE_WIDTH - 22, y: 34, direction: "rtl" } : { y: 34 };
  const attributes = {
    class: "node",
    transform: `translate(${x} ${y})`,
    tabindex: 0,
    role: "button",
    "data-fact": factIndex,
    "data-tone": statusLabels[0] ?? "believed",
  };

  // The nested svg element clips text whose glyphs are wider than the truncation assumes.
  return svg("g", attributes,
    svg("title", {}, `${name} = ${value}`),
    svg("rect", { width: NODE_WIDTH, height: NODE_HEIGHT, rx: 8 }),
    svg("svg", { x: 11, width: NODE_WIDTH - 18, height: NODE_HEIGHT },
      svg("text", { y: 17, class: "name" }, truncateLine(name, 30)),
      svg("text", valueAttributes, truncateLine(value, 25)),
      svg("text", { y: 51, class: "status" }, [fact.authority, ...statusLabels].filter(Boolean).join(" · "))));
}

/** @typedef {{x: number, y: number}} Position */

/** Returns the arrow from a basis to its dependent. @param {Position} start @param {Position} end @param {Fact} fact */
function renderEdge(start, end, fact) {
  const endX = end.x - 1;
  const cornerX = endX - (COLUMN_WIDTH - NODE_WIDTH) / 2;
  const startY = start.y + NODE_HEIGHT / 2;
  const endY = end.y + NODE_HEIGHT / 2;

  return svg("path", {
    class: fact.attention.includes("tainted") ? "broken" : "",
    d: `M${start.x + NODE_WIDTH} ${startY}H${cornerX}V${endY}H${endX}m-5 -4l5 4l-5 4`,
  });
}

/** Returns the position of each of factIndexes, to the right of all its bases. @param {number[]} factIndexes */
function computeLayout(factIndexes) {
  const includedIndexes = new Set(factIndexes);
  /** @type {Map<number, number>} */
  const columns = new Map();
  /** @type {Map<number, Position>} */
  const positions = new Map();
  let rowCount = 0;

  /** @param {number} factIndex @returns {number} */
  function computeColumn(factIndex) {
    if (!columns.has(factIndex)) {
      columns.set(factIndex, 0); // ends the recursion in a cycle
      const basisIndexes = data.facts[factIndex].restsOn.filter((index) => includedIndexes.has(index));
      columns.set(factIndex, Math.max(-1, ...basisIndexes.map(computeColumn)) + 1);
    }
    return columns.get(factIndex) ?? 0;
  }

  /** @param {number} factIndex */
  function positionSubtree(factIndex) {
    if (positions.has(factIndex) || !includedIndexes.has(factIndex)) return;

    const row = rowCount;
    const x = computeColumn(factIndex) * COLUMN_WIDTH + GRAPH_MARGIN;
    positions.set(factIndex, { x, y: row * ROW_HEIGHT + GRAPH_MARGIN });
    dependentsByIndex.get(factIndex)?.forEach(positionSubtree);
    rowCount = Math.max(rowCount, row + 1);
  }

  factIndexes.toSorted((a, b) => computeColumn(a) - computeColumn(b) || a - b).forEach(positionSubtree);
  return positions;
}

/** Returns the graph of the facts that are nearest to focusIndex. @param {number} focusIndex */
function renderGraph(focusIndex) {
  const factIndexes = listConnectedFacts(focusIndex);
  const positions = computeLayout(factIndexes.slice(0, MAX_GRAPH_NODES));

  const width = Math.max(...[...positions.values()].map(({ x }) => x)) + NODE_WIDTH + GRAPH_MARGIN;
  const height = Math.max(...[...positions.values()].map(({ y }) => y)) + NODE_HEIGHT + GRAPH_MARGIN;
  const graph = svg("svg", { role: "group", "aria-label": "Derivations", width, height });
  for (const [factIndex, position] of positions) {
    const fact = data.facts[factIndex];
    graph.append(renderNode(factIndex, position.x, position.y));
    for (const basisIndex of fact.restsOn) {
      const basisPosition = positions.get(basisIndex);
      if (basisPosition) graph.prepend(renderEdge(basisPosition, position, fact));
    }
  }

  const container = html("div", { class: "graph" }, graph);
  const omittedCount = factIndexes.length - MAX_GRAPH_NODES;
  if (omittedCount > 0) {
    const notice = `${formatCount(omittedCount, "more fact")} not drawn; search for one to see its derivations.`;
    container.append(html("p", { class: "dim" }, notice));
  }
  return container;
}
