// Keeps the view, the filters and the selected fact in the URL's fragment, handles input, and initializes the page.

const FILTER_NAMES = ["search", "state", "reason", "authority", "source"];
const NARROW_SCREEN = matchMedia("(max-width: 860px)");

const detailPane = getElement("detail");

let currentView = "facts";
/** The index of the fact that the user selected, or -1. */
let selectedIndex = -1;

/** @param {string} id */
function getControl(id) {
  return /** @type {HTMLInputElement} */ (getElement(id));
}

/** @param {string} name */
function getDefaultFilterValue(name) {
  return name === "state" ? "believed" : "";
}

/** Returns the value of each filter, or "" for one that is hidden. */
function readFilters() {
  const entries = FILTER_NAMES.map((name) => [name, getControl(name).hidden ? "" : getControl(name).value]);
  return /** @type {Filters} */ (Object.fromEntries(entries));
}

/** Returns the fragment that restores the current state. */
function formatAddress() {
  const parameters = new URLSearchParams();
  for (const name of VIEWS[currentView].filters) {
    if (getControl(name).value !== getDefaultFilterValue(name)) parameters.set(name, getControl(name).value);
  }
  if (selectedIndex >= 0) parameters.set("fact", data.facts[selectedIndex].id);
  return parameters.size > 0 ? `#${currentView}?${parameters}` : `#${currentView}`;
}

/** Stores the current state in the URL. @param {boolean} addsHistoryEntry */
function saveAddress(addsHistoryEntry) {
  const address = formatAddress();
  if (addsHistoryEntry && address !== location.hash) {
    history.pushState(null, "", address);
  } else {
    history.replaceState(null, "", address);
  }
}

function parseAddress() {
  const [view, ...queryParts] = location.hash.slice(1).split("?");
  return { view: Object.hasOwn(VIEWS, view) ? view : "facts", parameters: new URLSearchParams(queryParts.join("?")) };
}

/** Restores the state that the URL specifies. */
function loadAddress() {
  const { view, parameters } = parseAddress();
  currentView = view;
  selectedIndex = factIndexesById.get(parameters.get("fact") ?? "") ?? -1;

  for (const name of FILTER_NAMES) {
    getControl(name).value = parameters.get(name) ?? getDefaultFilterValue(name);
    getControl(name).hidden = !VIEWS[view].filters.includes(name);
  }
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = String(link.getAttribute("href") === "#" + view);
  }
  renderView();
}

/** @param {number} factIndex */
function showFact(factIndex) {
  detailPane.replaceChildren();
  populateElement(detailPane, {}, renderFactDetails(factIndex));
  detailPane.scrollTop = 0;

  for (const element of document.querySelectorAll("[data-fact]")) {
    element.ariaCurrent = String(element.getAttribute("data-fact") === String(factIndex));
  }

  const node = detailPane.querySelector(".node[aria-current='true']");
  const graph = node?.closest(".graph");
  if (node && graph) graph.scrollLeft = node.getBoundingClientRect().right - graph.getBoundingClientRect().right + 4;
}

/** @param {number} factIndex @param {boolean} addsHistoryEntry */
function selectFact(factIndex, addsHistoryEntry) {
  selectedIndex = factIndex;
  showFact(factIndex);
  saveAddress(addsHistoryEntry);
}

function findCurrentRow() {
  return /** @type {HTMLElement | null} */ (listPane.querySelector("[aria-current='true']"));
}

/** Renders the current view, and shows the selected fact or else the first. */
function renderView() {
  listPane.replaceChildren();
  const { count, noun, firstFactIndex, notices = [] } = VIEWS[currentView].appendItems(readFilters(), selectedIndex);
  if (count === 0) listPane.replaceChildren(html("p", { class: "empty" }, `No ${noun}s to show.`));
  listPane.scrollTop = 0;
  getElement("count").textContent = formatCount(count, noun);
  getElement("notices").replaceChildren(...notices.filter(Boolean).map((notice) => html("p", {}, notice)));

  const shownIndex = selectedIndex >= 0 ? selectedIndex : firstFactIndex;
  detailPane.hidden = shownIndex === undefined;
  if (shownIndex === undefined) return;

  showFact(shownIndex);
  const mayScroll = selectedIndex >= 0 || !NARROW_SCREEN.matches;
  if (mayScroll) findCurrentRow()?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** @param {Event} event */
function handleFilterInput(event) {
  const { parameters } = parseAddress();
  const continuesSearch = event.target === getControl("search") && parameters.has("search") && selectedIndex < 0;

  selectedIndex = -1;
  renderView();
  saveAddress(!continuesSearch);
}

/** Opens the derivations at the selected fact, if it has any. @param {Event} event */
function handleDerivationsClick(event) {
  const isInTree = selectedIndex >= 0 && listConnectedFacts(selectedIndex).length > 1;
  if (!isInTree) return;

  event.preventDefault();
  location.hash = `#derivations?fact=${data.facts[selectedIndex].id}`;
}

/** @param {Element} element */
function isFormControl(element) {
  return element.matches("input, select");
}

/** Returns the number of rows by which key moves the selection. @param {string} key @param {Element} target */
function getSelectionOffset(key, target) {
  const isInList = listPane.contains(target) || target === document.body;

  switch (key) {
    case "ArrowDown":
      return isInList || target.id === "search" ? 1 : 0;
    case "ArrowUp":
      return isInList ? -1 : 0;
    case "j":
      return isFormControl(target) ? 0 : 1;
    case "k":
      return isFormControl(target) ? 0 : -1;
    default:
      return 0;
  }
}

/** Moves the focus by offset, or from a control to the first row. @param {Element} target @param {number} offset */
function moveSelection(target, offset) {
  const rows = /** @type {HTMLElement[]} */ ([...listPane.querySelectorAll("[data-fact], .more")]);
  const isTargetInList = listPane.contains(target);
  const currentIndex = rows.findIndex((row) => (isTargetInList ? row === target : row.ariaCurrent === "true"));

  const nextRow = rows[isFormControl(target) ? 0 : currentIndex + offset];
  nextRow?.focus();
  if (nextRow?.dataset.fact) selectFact(Number(nextRow.dataset.fact), selectedIndex < 0);
}

/** @param {KeyboardEvent} event */
function handleKeyDown(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;

  const target = /** @type {Element} */ (event.target);
  const offset = getSelectionOffset(event.key, target);
  const isActivationKey = event.key === "Enter" || event.key === " ";

  if (event.key === "/" && !isFormControl(target)) {
    getControl("search").select();
    getControl("search").focus();
  } else if (offset !== 0 && !detailPane.hidden) {
    moveSelection(target, offset);
  } else if (isActivationKey && target.matches(".node")) {
    handleClick(event);
  } else if (event.key === "Escape" && detailPane.contains(target)) {
    findCurrentRow()?.focus();
  } else {
    return;
  }
  event.preventDefault();
}

/** @param {UIEvent} event */
function handleClick(event) {
  const factElement = /** @type {Element} */ (event.target).closest("[data-fact]");
  if (!factElement) return;

  // selectFact removes the content of the pane, including a focused element.
  const isFromKeyboard = event.detail === 0;
  const movesFocus = isFromKeyboard || NARROW_SCREEN.matches || detailPane.contains(factElement);
  selectFact(Number(factElement.getAttribute("data-fact")), true);

  if (movesFocus) detailPane.focus({ preventScroll: true });
  if (NARROW_SCREEN.matches) detailPane.scrollIntoView();
}

function toggleTheme() {
  const rootData = document.documentElement.dataset;
  const preferredTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const currentTheme = rootData.theme ?? preferredTheme;
  rootData.theme = currentTheme === "dark" ? "light" : "dark";
}

function renderHeader() {
  document.title = `${data.subject} · dent8 report`;
  getElement("subject").textContent = data.subject;

  const position = `Log ${data.log.slice(0, 12)} at ${data.tip.slice(0, 12)}`;
  getElement("about").textContent = [position, formatCount(data.commits, "commit"), formatTime(data.at)].join(" · ");
}

/** Appends a count to the link of each view. */
function renderViewCounts() {
  const believedCount = data.facts.filter((fact) => fact.state === "believed").length;
  const derivedCount = data.facts.filter((fact) => fact.restsOn.length > 0).length;
  const omittedCount = Object.values(data.review.omitted).reduce((sum, count) => sum + count, 0);
  const reviewCount = data.review.items.length + omittedCount;
  const requestCount = data.keys.filter((key) => key.role === "request").length;

  const tags = [
    renderTag(formatNumber(believedCount), "believed"),
    renderTag(formatNumber(reviewCount), reviewCount > 0 ? "contested" : ""),
    renderTag(formatNumber(data.directories.length), ""),
    renderTag(formatNumber(derivedCount), ""),
    requestCount > 0
      ? renderTag(formatCount(requestCount, "request"), "request")
      : renderTag(String(data.keys.length), ""),
  ];
  document.querySelectorAll("nav a").forEach((link, index) => link.append(tags[index]));
}

function renderFindings() {
  const banner = getElement("findings");
  banner.hidden = data.findings.length === 0;

  const paragraphs = data.findings.map((finding) => html("p", {}, finding));
  populateElement(banner, {}, [html("strong", {}, "The log's history has findings"), ...paragraphs]);
}

/** Adds an option for each distinct value. @param {string} id @param {string} emptyLabel @param {string[]} values */
function addFilterOptions(id, emptyLabel, values) {
  const options = [...new Set(values)].filter(Boolean).map((value) => html("option", { value }, value));
  populateElement(getElement(id), {}, [html("option", { value: "" }, emptyLabel), ...options]);
}

function initializeFilters() {
  addFilterOptions("state", "Any state", ["believed", ...data.facts.map((fact) => fact.state)]);
  addFilterOptions("reason", "Any reason", data.review.items.flatMap((item) => item.reasons).sort());
  addFilterOptions("authority", "Any authority", AUTHORITY_LEVELS);
  addFilterOptions("source", "Any source", data.facts.map((fact) => fact.source).sort());
}

renderHeader();
renderViewCounts();
renderFindings();
initializeFilters();

getElement("theme").addEventListener("click", toggleTheme);
getElement("filters").addEventListener("input", handleFilterInput);
document.querySelector("a[href='#derivations']")?.addEventListener("click", handleDerivationsClick);
addEventListener("hashchange", loadAddress);
addEventListener("keydown", handleKeyDown);
addEventListener("click", handleClick);
loadAddress();
