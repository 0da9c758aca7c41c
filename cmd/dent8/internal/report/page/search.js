// Matches facts against the search and the filters.

/** @typedef {{search: string, state: string, reason: string, authority: string, source: string}} Filters */

/** The normalized text of each fact. It is built by the first search. @type {string[] | undefined} */
let searchTexts;

/** Removes the differences that a reader cannot see or does not type. @param {string} text */
function normalizeText(text) {
  return text.normalize("NFKC").toLowerCase().replace(/\p{Default_Ignorable_Code_Point}/gu, "");
}

/** @param {string} search */
function splitTerms(search) {
  return normalizeText(search).split(/\s+/).filter(Boolean);
}

/** @param {Fact} fact */
function buildSearchText(fact) {
  const stream = data.streams[fact.stream];
  const noteTexts = fact.notes.map(([, text]) => text);
  const texts = [stream.subject, stream.predicate, fact.heading, fact.value, fact.holder, ...fact.appliesTo];
  return normalizeText([...texts, ...noteTexts].join("\n"));
}

/** Reports whether term is in the text of a fact, or starts one of its identifiers. */
function matchesTerm(/** @type {number} */ factIndex, /** @type {string} */ term) {
  searchTexts ??= data.facts.map(buildSearchText);
  if (searchTexts[factIndex].includes(term)) return true;
  if (term.length < SHORT_ID_LENGTH) return false;

  const fact = data.facts[factIndex];
  const identifiers = [fact.id, fact.signer, data.streams[fact.stream].uri, reviewItemsByFact.get(factIndex)?.id ?? ""];
  return identifiers.some((identifier) => identifier.toLowerCase().startsWith(term));
}

/** Returns a function that reports whether a fact matches the search, state, authority and source of filters. */
function createFactPredicate(/** @type {Filters} */ filters) {
  const terms = splitTerms(filters.search);

  return (/** @type {number} */ factIndex) => {
    const fact = data.facts[factIndex];
    return (!filters.state || fact.state === filters.state) &&
      (!filters.authority || fact.authority === filters.authority) &&
      (!filters.source || fact.source === filters.source) &&
      terms.every((term) => matchesTerm(factIndex, term));
  };
}
