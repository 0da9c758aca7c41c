// Renders the list of each view.

const AUTHORITY_LEVELS = ["canonical", "high", "medium", "low"];
const AUTHORITY_ORDER = [...AUTHORITY_LEVELS, ""];
const FACTS_PAGE_SIZE = 200;
const GROUPS_PAGE_SIZE = 20;
const REVIEW_PAGE_SIZE = 50;

/** @typedef {{count: number, noun: string, firstFactIndex?: number, notices?: Child[]}} ViewSummary */

const listPane = getElement("list");

// data.facts is sorted by name, and the sort is stable.
const indexesByAuthority = [...data.facts.keys()].sort((a, b) => getAuthorityRank(a) - getAuthorityRank(b));

/** Returns the sort key of a fact. A void fact has no authority, and is last. @param {number} factIndex */
function getAuthorityRank(factIndex) {
  return AUTHORITY_ORDER.indexOf(data.facts[factIndex].authority);
}

/** @param {Filters} filters @returns {ViewSummary} */
function appendFacts(filters) {
  const matchingIndexes = indexesByAuthority.filter(createFactPredicate(filters));
  appendPage(listPane, matchingIndexes, renderFactRow, FACTS_PAGE_SIZE);

  const notices = filters.search.trim() ? listSearchNotices(filters, matchingIndexes.length) : [];
  return { count: matchingIndexes.length, noun: "fact", firstFactIndex: matchingIndexes[0], notices };
}

/** Returns notices about the facts that a search does not show. @param {Filters} filters @param {number} shownCount */
function listSearchNotices(filters, shownCount) {
  const unfiltered = { ...filters, state: "", authority: "", source: "" };
  const hiddenCount = indexesByAuthority.filter(createFactPredicate(unfiltered)).length - shownCount;
  const address = "#facts?" + new URLSearchParams({ search: filters.search, state: "" });

  return [
    hiddenCount > 0 && html("a", { href: address }, `Show ${formatCount(hiddenCount, "fact")} that the filters hide`),
    data.omittedFacts > 0 && `The report omits ${formatCount(data.omittedFacts, "older closed fact")}.`,
  ];
}

/** @param {ReviewItem} item */
function renderReviewItem(item) {
  const isDispute = item.facts.length > 1;
  const rows = item.facts.flatMap((factIndex, sideIndex) => [
    isDispute && html("small", { class: "dim" }, `Side ${sideIndex + 1}`),
    renderFactRow(factIndex),
  ]);
  const commands = html("div", { class: "commands" }, ...item.commands.map(renderCommand));
  return html("section", { class: "group", "data-item": item.id }, ...rows, commands);
}

/** @param {Filters} filters @returns {ViewSummary} */
function appendReviewItems(filters) {
  const matchesFilters = createFactPredicate(filters);
  const items = data.review.items.filter((item) => {
    return (!filters.reason || item.reasons.includes(filters.reason)) && item.facts.some(matchesFilters);
  });
  appendPage(listPane, items, renderReviewItem, REVIEW_PAGE_SIZE);

  const hiddenCount = data.review.items.length - items.length;
  const omittedCounts = Object.entries(data.review.omitted).map(([reason, count]) => `${count} ${reason}`).sort();
  const notices = [
    data.review.error && `dent8 review failed: ${data.review.error}`,
    hiddenCount > 0 && html("a", { href: "#attention" }, `Show ${formatCount(hiddenCount, "filtered item")}`),
    omittedCounts.length > 0 && `Listed only by dent8 review: ${omittedCounts.join(", ")}.`,
  ];
  return { count: items.length, noun: "item", firstFactIndex: items[0]?.facts[0], notices };
}

/** @param {Filters} filters @param {number} selectedIndex @returns {ViewSummary} */
function appendDerivations(filters, selectedIndex) {
  const matchesFilters = createFactPredicate(filters);
  const focusIndexes = listTrees()
    .filter((tree) => tree.some(matchesFilters))
    .map((tree) => (tree.includes(selectedIndex) ? selectedIndex : tree.find(matchesFilters) ?? tree[0]));

  const selectedPosition = focusIndexes.indexOf(selectedIndex);
  if (selectedPosition >= GROUPS_PAGE_SIZE) focusIndexes.unshift(...focusIndexes.splice(selectedPosition, 1));

  appendPage(listPane, focusIndexes, renderGraph, GROUPS_PAGE_SIZE);
  return { count: focusIndexes.length, noun: "tree", firstFactIndex: focusIndexes[0] };
}

/** @param {{title: string, factIndexes: number[]}} group */
function renderDirectory(group) {
  const count = renderTag(formatNumber(group.factIndexes.length), "");
  const section = html("section", { class: "group" }, html("h2", {}, renderText("path", group.title), count));
  appendPage(section, group.factIndexes, renderFactRow, GROUPS_PAGE_SIZE);
  return section;
}

/** @param {Filters} filters @returns {ViewSummary} */
function appendDirectories(filters) {
  const matchingIndexes = indexesByAuthority.filter(createFactPredicate({ ...filters, state: "believed" }));
  const scopes = matchingIndexes.flatMap((index) => data.facts[index].appliesTo.map((glob) => ({ glob, index })));
  const scopesByGlob = Map.groupBy(scopes, ({ glob }) => glob);

  const groups = data.directories.map((directory) => {
    const applicable = [...directory.globs, ...directory.inherited].flatMap((glob) => scopesByGlob.get(glob) ?? []);
    const title = directory.path === "." ? "Repository root" : directory.path;
    return { title, factIndexes: [...new Set(applicable.map(({ index }) => index))] };
  });
  const unscopedIndexes = matchingIndexes.filter((index) => data.facts[index].appliesTo.length === 0);
  groups.push({ title: "Everywhere", factIndexes: unscopedIndexes });

  const shownGroups = groups.filter((group) => group.factIndexes.length > 0);
  appendPage(listPane, shownGroups, renderDirectory, GROUPS_PAGE_SIZE);
  return { count: shownGroups.length, noun: "scope", firstFactIndex: shownGroups[0]?.factIndexes[0] };
}

/** @param {Filters} filters @returns {ViewSummary} */
function appendKeys(filters) {
  const terms = splitTerms(filters.search);
  const keys = data.keys.filter((key) => {
    const text = normalizeText([key.holder, key.role, key.source, key.fingerprint].join("\n"));
    return terms.every((term) => text.includes(term));
  });

  listPane.append(renderKeyTable(keys));
  return { count: keys.length, noun: "key" };
}

/**
 * The function that fills the list, and the filters that apply, by the name of the view.
 * @type {Record<string, {appendItems: (filters: Filters, selectedIndex: number) => ViewSummary, filters: string[]}>}
 */
const VIEWS = {
  facts: { appendItems: appendFacts, filters: ["search", "state", "authority", "source"] },
  attention: { appendItems: appendReviewItems, filters: ["search", "reason", "authority", "source"] },
  directories: { appendItems: appendDirectories, filters: ["search", "authority", "source"] },
  derivations: { appendItems: appendDerivations, filters: ["search", "authority", "source"] },
  keys: { appendItems: appendKeys, filters: ["search"] },
};
