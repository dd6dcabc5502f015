// An issue is found if it has every term. A version after a component's name is that component's version.

const ALIASES = new Map([["pytorch", "torch"], ["tf", "tensorflow"], ["paddle", "paddlepaddle"], ["flashinfer", "flashinfer-python"]]);
const components = new Set(issues.flatMap((issue) => issue.versions.map(([name]) => name)));
const componentOf = (word) => ALIASES.get(word) ?? word.replaceAll("_", "-");
const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

function textOf(issue) {
  issue.text ??= [
    `#${issue.number}`, issue.title, issue.focus.text, ...issue.errorLines, ...issue.labels, ...issue.gpus,
    ...Object.values(issue.traits), ...issue.versions.flat(),
    ...issue.excerpts.flatMap(({ name, sentences }) => (sentences ? [name, sentences] : [])),
  ].join("\n").toLowerCase();
  return issue.text;
}

// 2.4 is in 2.4.1 and in 2.4+cu121, but not in 12.4, 1.2.4 or 2.40.
const wholeNumber = (number) => `(?<!\\d\\.?)${escaped(number)}(?!\\d)`;

function versionTest(word, number) {
  const component = componentOf(word);
  const isVersion = new RegExp(`^${wholeNumber(number)}`);
  const inWords = new RegExp(`(?:${escaped(word)}|${escaped(component)})[ =:v\`]{0,4}${wholeNumber(number)}`);
  return (issue) => {
    const version = issue.versions.find(([name]) => name === component)?.[1];
    return version ? isVersion.test(version) : inWords.test(textOf(issue));
  };
}

function termTest(term) {
  const pattern = new RegExp(/^#?\d[\d.]*$/.test(term) ? wholeNumber(term) : escaped(term));
  return (issue) => pattern.test(textOf(issue));
}

// torch==2.4 and torch2.4 are torch 2.4.
function termsOf(word) {
  const [, name, number] = word.match(/^([a-z][a-z_-]*)(?:==?)?(\d.*)$/) ?? [];
  return name && components.has(componentOf(name)) ? [name, number] : word.split("==");
}

function searchFor(query) {
  const terms = query.toLowerCase().split(/[\s"`“”]+/).flatMap(termsOf).filter(Boolean);
  const tests = [];
  while (terms.length) {
    const term = terms.shift();
    const hasVersion = components.has(componentOf(term)) && /^v?\d/.test(terms[0] ?? "");
    tests.push(hasVersion ? versionTest(term, terms.shift().replace(/^v|\.$/g, "")) : termTest(term));
  }
  return (issue) => tests.every((test) => test(issue));
}
