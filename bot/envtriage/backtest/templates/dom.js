// The scripts become one module. A reporter's text reaches the document as text nodes only.

const $ = (selector) => document.querySelector(selector);
const { issues, comments, missHeadings } = JSON.parse($("#data").textContent);
const counted = (count) => count.toLocaleString("en");

// `name` is a tag, then any classes: "p.quiet". Children that are empty or false are left out.
function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children.flat().filter(Boolean));
  return node;
}

function link(address, ...children) {
  if (!/^https?:\/\//.test(address)) return element("span", ...children);
  return Object.assign(element("a", ...children), { href: address, target: "_blank", rel: "noreferrer" });
}

// In a finding's sentences, values stand between backticks.
const sentence = (text) => text.split("`").map((part, index) => (index % 2 ? element("code", part) : part));

const COMMENT_TAGS = new Set(
  "blockquote br code details em li ol p pre strong sub summary table tbody td th thead tr ul".split(" "),
);

// A comment is already safe Markdown. Even so, it is parsed where nothing runs, and only known tags are copied.
function preview(html) {
  const copy = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    const children = [...node.childNodes].flatMap(copy);
    if (node.localName === "a") return link(node.getAttribute("href"), children);
    return COMMENT_TAGS.has(node.localName) ? element(node.localName, children) : children;
  };
  return copy(new DOMParser().parseFromString(html, "text/html").body);
}
