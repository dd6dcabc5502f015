// Shows an answer of /api/check. Reporters' text reaches the document as text nodes only, never as markup.
// All that is shown comes from the answer, in which secrets are masked, and nothing from the text field.

const $ = (selector, root = document) => root.querySelector(selector);
const ADD_A_REPORT = "Run the command in step 1 where the problem occurs, add what it prints, and check again.";

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// In the answer's sentences, values stand between backticks.
function sentence(text) {
  return text.split("`").map((part, index) => (index % 2 ? element("code", part) : part));
}

function fill(container, children) {
  container.replaceChildren(...children);
  container.hidden = children.length === 0;
}

function evidenceRows(evidence) {
  // One line of a report can hold several facts, each of which is evidence.
  const byLine = new Map();
  for (const { line, text } of evidence) byLine.set(line, new Set(byLine.get(line)).add(text.trim()));
  const inOrder = [...byLine].sort(([one], [other]) => one - other);
  return inOrder.map(([line, texts]) => {
    const row = element("div", element("mark", [...texts].join("\n")));
    row.className = "row";
    row.dataset.line = line;
    return row;
  });
}

function versionItem({ label, version, where }) {
  const place = sentence(version && where ? ` in ${where}` : where);
  return element("li", `${label}: `, element("strong", version ?? ""), ...place);
}

function card(finding) {
  const article = $("#finding").content.firstElementChild.cloneNode(true);
  article.classList.add(finding.confidence);
  $(".confidence", article).textContent = finding.confidence === "note" ? "noted, not blamed" : finding.confidence;
  $(".cause", article).textContent = finding.cause;
  fill($(".summary", article), sentence(finding.summary));
  fill($(".reason", article), sentence(finding.reason));
  fill($(".versions", article), finding.versions.map(versionItem));
  fill($(".excerpt", article), evidenceRows(finding.evidence));
  $(".evidence", article).hidden = finding.evidence.length === 0;
  fill($(".fix", article), sentence(finding.fix.text));
  $(".command code", article).textContent = finding.fix.commands.join("\n");
  $(".typed-in", article).textContent = `In ${finding.fix.typed_in}`;
  $(".typed-in", article).hidden = $(".command", article).hidden = finding.fix.commands.length === 0;
  return article;
}

function headingAndAdvice(answer) {
  const suspected = answer.findings.filter((finding) => finding.confidence !== "note").length;
  if (suspected) {
    const heading = suspected === 1 ? "Suspected cause" : `${suspected} suspected causes`;
    if (answer.wants_facts) return [heading, `An exact fix needs a full report. ${ADD_A_REPORT}`];
    return [heading, "Try this first. If it still fails, file the issue with a new report."];
  }
  if (answer.asks) return ["A report is needed", `${answer.why} ${ADD_A_REPORT}`];
  if (answer.caveats.length) return ["No cause was found, but the check was incomplete", ""];
  if (!answer.has_report) return ["No report in this text", `The text alone points to no cause. ${ADD_A_REPORT}`];
  const next = answer.focus.kind === "error" ? "File" : "If you have an error, paste it too. Otherwise, file";
  const heading = answer.findings.length ? "No suspected cause" : "No version confusion found";
  return [heading, `${answer.why} ${next} the issue with this report.`];
}

function whatWasRead({ overview, focus, harmless }) {
  const isFailure = ["error", "warning", "complaint"].includes(focus.kind) && focus.text;
  return [
    ...(overview ? [["Environment: ", ...sentence(overview)]] : []),
    ...(isFailure ? [[`The ${focus.kind}, in line ${focus.line}: `, element("code", focus.text.trim())]] : []),
    ...harmless.map((text) => ["Harmless here: ", ...sentence(text)]),
  ].map((parts) => element("li", ...parts));
}

export function showVerdict(answer) {
  const [heading, advice] = headingAndAdvice(answer);
  $("#verdict").textContent = heading;
  fill($("#advice"), advice ? sentence(advice) : []);
  fill($("#caveats"), answer.caveats.map((text) => element("p", ...sentence(text))));
  fill($("#findings"), answer.findings.map(card));
  fill($("#read ul"), whatWasRead(answer));
  $("#read").hidden = $("#read ul").hidden;
  $("#result").hidden = false;
  $("#verdict").focus({ preventScroll: true });
  $("#result").scrollIntoView();
}
