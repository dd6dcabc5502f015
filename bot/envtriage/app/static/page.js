// The reporter's text reaches the document as text nodes only, never as markup.

const $ = (selector, root = document) => root.querySelector(selector);
const form = $("#form");
const field = $("#text");
const LONGEST_CONTEXT = 160;
const HAS_WORDS = /[\p{L}\p{N}]/u;
let latestRequest = 0;

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

// In a finding's sentences, values stand between backticks.
function sentence(text) {
  return text.split("`").map((part, index) => (index % 2 ? element("code", part) : part));
}

function excerpt(evidence, lines) {
  // One line of a report can hold several facts, each of which is evidence.
  const marked = new Map();
  for (const { line, text } of evidence) marked.set(line, new Set(marked.get(line)).add(text));
  const shown = new Set([...marked.keys()].flatMap((line) => [line - 1, line, line + 1]));
  const numbers = [...shown].filter((line) => marked.has(line) || HAS_WORDS.test(lines[line - 1] ?? ""));
  numbers.sort((a, b) => a - b);
  return numbers.map((line, index) => {
    const row = element("div", "");
    row.className = "row";
    row.dataset.line = line;
    row.classList.toggle("marked", marked.has(line));
    row.classList.toggle("after-gap", index > 0 && numbers[index - 1] < line - 1);
    const cited = marked.has(line) && [...marked.get(line)].join("\n");
    row.append(cited ? element("mark", cited) : element("span", shorten(lines[line - 1] ?? "")));
    return row;
  });
}

function shorten(line) {
  return line.length > LONGEST_CONTEXT ? `${line.slice(0, LONGEST_CONTEXT)}…` : line;
}

function versionItem({ label, version, where }) {
  const item = element("li", `${label}: `);
  item.append(element("strong", version ?? ""), ...sentence(version && where ? ` in ${where}` : where));
  return item;
}

function card(finding, lines) {
  const article = $("#finding").content.firstElementChild.cloneNode(true);
  article.classList.add(finding.confidence);
  $(".confidence", article).textContent = finding.confidence;
  $(".cause", article).textContent = finding.cause;
  $(".summary", article).append(...sentence(finding.summary));
  $(".versions", article).append(...finding.versions.map(versionItem));
  $(".versions", article).hidden = finding.versions.length === 0;
  $(".excerpt", article).append(...excerpt(finding.evidence, lines));
  $(".evidence", article).hidden = finding.evidence.length === 0;
  $(".fix", article).append(...sentence(finding.fix.text));
  $(".command code", article).textContent = finding.fix.commands.join("\n");
  $(".command", article).hidden = finding.fix.commands.length === 0;
  return article;
}

function verdict({ findings, reports }) {
  const suspected = findings.filter((finding) => finding.confidence !== "note").length;
  if (suspected) {
    const heading = suspected === 1 ? "Suspected cause" : `${suspected} suspected causes`;
    return [heading, "Try this first. If it still fails, file the issue with a new report."];
  }
  const unread = reports.find((report) => report.problem);
  if (unread) return ["The report could not be read in full", `It starts at line ${unread.line}, and ${unread.problem}.`];
  if (!reports.length) {
    return ["No report in this text", "The text alone points to no cause. Run the command in step 1 and add what it prints."];
  }
  const notes = findings.length ? " The notes below are true, but nothing ties them to a failure." : "";
  return ["No version confusion found", `If you have an error, paste it too, or file the issue with this report.${notes}`];
}

function show(result, text) {
  const lines = text.split("\n");
  [$("#verdict").textContent, $("#advice").textContent] = verdict(result);
  $("#findings").replaceChildren(...result.findings.map((finding) => card(finding, lines)));
  const formats = [...new Set(result.reports.map((report) => report.format))];
  $("#read").textContent = formats.length ? `Read as: ${formats.join(", ")}` : "";
  $("#result").hidden = false;
  $("#verdict").focus({ preventScroll: true });
  $("#result").scrollIntoView();
}

function tell(message, failed = false) {
  $("#status").textContent = message;
  $("#status").classList.toggle("failed", failed);
}

async function check(text) {
  const body = new Blob([text], { type: "text/plain" });
  if (!text.trim()) throw new Error("Paste a report or an error first.");
  if (body.size > form.dataset.maxBytes) {
    throw new Error(`The text is over the limit of ${form.dataset.maxBytes >> 20} MiB. Keep the report and the error.`);
  }
  const result = await fetch("api/check", { method: "POST", body })
    .then((response) => response.json())
    .catch(() => ({ error: "The server could not be reached. Your text is still here: try again." }));
  if (result.error) throw new Error(result.error);
  return result;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const text = field.value;
  const request = ++latestRequest;
  $("#result").hidden = true;
  tell("Checking…");
  try {
    const result = await check(text);
    if (request !== latestRequest) return;
    tell("");
    show(result, text);
  } catch (error) {
    if (request === latestRequest) tell(error.message, true);
  }
});

field.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});

function choose(radio) {
  radio.checked = true;
  $("#collector").textContent = radio.dataset.command;
}

$(".platforms").addEventListener("change", (event) => choose(event.target));
choose(navigator.userAgent.includes("Windows") ? $("[name=platform][value^=Windows]") : $("[name=platform]:checked"));

document.addEventListener("click", async ({ target }) => {
  if (!target.matches(".copy")) return;
  const code = $("code", target.parentElement);
  try {
    await navigator.clipboard.writeText(code.textContent);
    target.textContent = "Copied";
  } catch {
    // Browsers offer no clipboard to a page served over plain HTTP.
    getSelection().selectAllChildren(code);
    target.textContent = "Selected";
  }
  setTimeout(() => (target.textContent = "Copy"), 2000);
});
