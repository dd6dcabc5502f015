// The filterable list. Only what is shown is built, so that its length does not matter.

const BATCH = 50;
const OUTCOMES = { diagnosis: "", request: "report requested", silent: "silent", alone: "left alone" };
const TRAITS = { gpu: "", driver: "driver ", cuda: "CUDA ", framework: "" };
const order = Object.keys(OUTCOMES);
const disputed = (issue) => issue.feedback.some((entry) => entry.label_removed || entry.thumbs_down);
const machine = (issue) => Object.keys(TRAITS).filter((name) => issue.traits[name]).map((name) => TRAITS[name] + issue.traits[name]);

const FILTERS = {
  search: (issue, text) => text.toLowerCase().split(/\s+/).every((word) => issue.words.includes(word)),
  outcome: (issue, outcome) => (outcome === "disputed" ? disputed(issue) : issue.outcome === outcome),
  cause: (issue, cause) => issue.causes[0] === cause,
  said: (issue, cause) => issue.feedback.some((entry) => entry.cause === cause),
  ...Object.fromEntries(Object.keys(TRAITS).map((name) => [name, (issue, value) => issue.traits[name] === value])),
};
const fields = { search: $("#search"), outcome: $("#outcome"), cause: $("#cause") };
const chosen = new Map();
let matches = [];

function commentBox(heading, index) {
  const { source, html } = comments[index];
  const box = element("div.comment", preview(html));
  const toggle = element("button.link", "Markdown");
  toggle.addEventListener("click", () => {
    const showsSource = box.classList.toggle("source");
    box.replaceChildren(...(showsSource ? [element("pre", source)] : preview(html)));
    toggle.textContent = showsSource ? "Preview" : "Markdown";
  });
  return [element("h3", heading, toggle), box];
}

function excerpt({ cause, confidence, summary, lines }) {
  const rows = lines.flatMap((line, index) => {
    const before = lines[index - 1];
    const row = element(line.is_evidence ? "div.line.marked" : "div.line", element(line.is_evidence ? "mark" : "span", line.text));
    row.dataset.line = line.number;
    row.classList.toggle("after-gap", before?.place === line.place && before.number < line.number - 1);
    return before?.place === line.place ? row : [element("div.place", line.place), row];
  });
  const heading = cause ? element("p", element("b", cause), " ", element(`span.tag.${confidence}`, confidence)) : null;
  // A suspected cause's summary stands in the comment.
  const explained = (!cause || confidence === "note") && element("p.quiet", sentence(summary));
  return element("div.finding", heading, explained, rows.length && element("div.excerpt", rows));
}

function whyNoComment(issue) {
  if (issue.leftAlone) return `Left alone: ${issue.leftAlone}.`;
  if (issue.outcome !== "silent") return "No comment: the settings allow labels only.";
  if (issue.hasReport) return "No comment: the report shows no version confusion that explains a failure.";
  return "No comment: there is no report, and no reason to ask for one.";
}

function reception({ cause, label_removed, thumbs_down }) {
  const events = [label_removed && "a person removed the label", thumbs_down && `${counted(thumbs_down)} thumbs-down`];
  return element("p", element("b", cause), `: ${events.filter(Boolean).join(", ") || "no objection is known"}`);
}

function details(issue) {
  const labels = issue.labels.length && element("p.labels", issue.labels.map((name) => element("span.tag", name)));
  const said = element(
    "div",
    "comment" in issue ? commentBox("The comment", issue.comment) : element("p", whyNoComment(issue)),
    labels,
    "firstComment" in issue && commentBox("When it was opened, before the author's comments", issue.firstComment),
  );
  const evidence = element(
    "div",
    issue.excerpts.length && [element("h3", "The evidence"), ...issue.excerpts.map(excerpt)],
    issue.feedback.length && [element("h3", "What the running bot said"), ...issue.feedback.map(reception)],
    issue.url && element("p", link(issue.url, `Open #${issue.number} on GitHub`)),
  );
  return element("div.sides", said, evidence);
}

function entry(issue) {
  const outcome = element(`span.tag.${issue.outcome}`, issue.causes[0] ?? OUTCOMES[issue.outcome]);
  const facts = element("span.quiet", [`#${issue.number}`, issue.day, ...machine(issue)].filter(Boolean).join(" · "));
  const tags = element("span.tags", disputed(issue) && element("span.tag.confirmed", "disputed"), outcome);
  const node = element("details.issue", element("summary", element("span.title", element("bdi", issue.title), facts), tags));
  node.addEventListener("toggle", () => node.append(details(issue)), { once: true });
  return node;
}

function showMore() {
  const list = $("#list");
  list.append(...matches.slice(list.children.length, list.children.length + BATCH).map(entry));
  $("#more").hidden = list.children.length === matches.length;
}

function showMatches() {
  const conditions = [...chosen];
  matches = issues.filter((issue) => conditions.every(([name, value]) => FILTERS[name](issue, value)));
  $("#count").textContent = `${counted(matches.length)} of ${counted(issues.length)} issues`;
  const chips = conditions.filter(([name]) => !(name in fields)).map(([name, value]) => {
    const chip = Object.assign(element("button.tag", `${TRAITS[name] ?? "the bot said "}${value} ×`), { title: "Remove this filter" });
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

for (const issue of issues) {
  const findings = issue.excerpts.map(({ cause, summary }) => `${cause ?? ""} ${summary}`);
  issue.words = [`#${issue.number}`, issue.title, ...issue.labels, ...machine(issue), ...findings].join(" ").toLowerCase();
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
