// The filterable list. Only what is shown is built, so that its length does not matter.

const BATCH = 50;
const order = Object.keys(OUTCOMES);
// An issue can have these beside the kind of its comment.
const ALSO = { disputed, reply: (issue) => issue.answered, request: (issue) => issue.asks, outdated: (issue) => issue.outdated };
// What stands before a filter's value on its chip.
const CHIPS = { gpu: "", driver: "driver ", cuda: "CUDA ", framework: "", said: "the bot said ", alone: "left alone: ", error: "" };

// Each takes the chosen value, and gives the test of an issue.
const FILTERS = {
  search: searchFor,
  outcome: (outcome) => ALSO[outcome] ?? ((issue) => issue.outcome === outcome),
  miss: (miss) => (issue) => issue.misses.includes(miss),
  focus: (kind) => (issue) => !issue.leftAlone && issue.focus.kind === kind,
  cause: (id) => (issue) => issue.named.includes(id),
  error: (pattern) => (issue) => issue.error === pattern,
  alone: (reason) => (issue) => issue.leftAlone === reason,
  said: (cause) => (issue) => issue.feedback.some((entry) => entry.cause === cause),
};
const ofTrait = (name) => (value) => (issue) => issue.traits[name] === value;
const fields = Object.fromEntries(["search", "outcome", "miss", "focus", "cause"].map((name) => [name, $(`#${name}`)]));
const chosen = new Map();
let matches = [];

function showMore() {
  const list = $("#list");
  list.append(...matches.slice(list.children.length, list.children.length + BATCH).map(entry));
  $("#more").hidden = list.children.length === matches.length;
}

function showMatches() {
  const conditions = [...chosen];
  const tests = conditions.map(([name, value]) => (FILTERS[name] ?? ofTrait(name))(value));
  matches = issues.filter((issue) => tests.every((test) => test(issue)));
  $("#count").textContent = `${counted(matches.length)} of ${counted(issues.length)} issues`;
  const chips = conditions.filter(([name]) => !(name in fields)).map(([name, value]) => {
    const chip = Object.assign(element("button.tag", `${CHIPS[name]}${value} ×`), { title: "Remove this filter" });
    Object.assign(chip.dataset, { filter: name, value });
    return chip;
  });
  $("#chosen").replaceChildren(...chips);
  for (const button of document.querySelectorAll("[data-filter]")) {
    button.setAttribute("aria-pressed", chosen.get(button.dataset.filter) === button.dataset.value);
  }
  $("#list").replaceChildren();
  showMore();
  $("#list").firstChild?.toggleAttribute("open");
}

function choose(name, value) {
  value ? chosen.set(name, value) : chosen.delete(name);
  showMatches();
}

issues.sort((a, b) => order.indexOf(a.outcome) - order.indexOf(b.outcome) || b.number - a.number);
for (const [name, field] of Object.entries(fields)) {
  field.autocomplete = "off";
  field.addEventListener("input", () => choose(name, field.value));
}
document.addEventListener("click", ({ target }) => {
  const { filter, value } = target.closest("[data-filter]")?.dataset ?? {};
  if (!filter) return;
  const wanted = chosen.get(filter) === value ? "" : value;
  if (filter in fields) fields[filter].value = wanted;
  choose(filter, wanted);
  if (wanted) $("#issues").scrollIntoView();
});
$("#more").addEventListener("click", showMore);
showMatches();
