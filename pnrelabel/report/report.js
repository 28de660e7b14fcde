"use strict";
// Text reaches the page only as text nodes. The Content-Security-Policy refuses innerHTML.

const PAGE_ROWS = 20;
const CARDS = 6;
const data = JSON.parse(document.getElementById("data").textContent);
const numbers = new Intl.NumberFormat("en");
const alphabet = new Intl.Collator("en", { numeric: true });

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function folded(text) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}

function article({ pmid, title, year, score, sentence }) {
  const link = { href: `https://pubmed.ncbi.nlm.nih.gov/${pmid}/`, target: "_blank" };
  const facts = [`PMID ${pmid}`, year, `probability ${score.toFixed(2)}`].filter(Boolean).join(" · ");
  return element(
    "article",
    {},
    element("a", link, title || "No title"),
    element("p", { className: "note" }, facts),
    sentence === title
      ? element("p", { className: "note" }, "The title is its most telling sentence.")
      : element("blockquote", {}, sentence),
  );
}

function labelDetails([, ui, descriptor, descriptorUi, , , relabels]) {
  const unsampled = relabels ? [document.getElementById("unsampled").content.cloneNode(true)] : [];
  const command = element("code", {}, `pnrelabel show concept ${ui}`);
  return [
    ...(data.samples[ui]?.map(article) ?? unsampled),
    element("p", { className: "note" }, `A concept of ${descriptor} (${descriptorUi}). For more: `, command),
  ];
}

function makeOpenable(line, details) {
  const button = element("button", { ariaExpanded: "false" }, line.cells[0].textContent);
  line.cells[0].replaceChildren(button);
  button.addEventListener("click", () => {
    const open = button.ariaExpanded === "false";
    button.ariaExpanded = open;
    if (!open) return line.nextSibling.remove();
    const columns = [...line.cells].filter((cell) => cell.offsetWidth).length; // a phone hides some
    line.after(element("tr", { className: "opened" }, element("td", { colSpan: columns }, ...details())));
  });
}

function searchable(root, rows, details) {
  const search = root.querySelector("input");
  const headers = [...root.querySelectorAll("th")];
  const [previous, next] = root.querySelectorAll(".pager button");
  const texts = new Map();
  let sorted = rows;
  let found = rows;
  let page = 0;

  function text(row) {
    if (!texts.has(row)) texts.set(row, folded(row.filter((cell) => typeof cell === "string").join(" ")));
    return texts.get(row);
  }

  function line(row) {
    const shown = row.map((cell) => (typeof cell === "number" ? numbers.format(cell) : cell));
    const made = element("tr", {}, ...shown.map((cell, n) => element("td", { className: headers[n].className }, cell)));
    if (details) makeOpenable(made, () => details(row));
    return made;
  }

  function show(wanted) {
    const last = Math.max(0, Math.ceil(found.length / PAGE_ROWS) - 1);
    page = Math.max(0, Math.min(wanted, last));
    const first = page * PAGE_ROWS;
    const shown = found.slice(first, first + PAGE_ROWS);
    root.querySelector("tbody").replaceChildren(...shown.map(line));
    const [from, to, all] = [first + 1, first + shown.length, found.length].map(numbers.format);
    root.querySelector("[role=status]").textContent = found.length ? `${from} to ${to} of ${all}` : "Nothing matches";
    // A button that is really disabled would lose the keyboard's focus.
    previous.ariaDisabled = page === 0;
    next.ariaDisabled = page === last;
  }

  function filter() {
    const words = folded(search.value).match(/[^\s,]+/g) ?? [];
    found = sorted.filter((row) => words.every((word) => text(row).includes(word)));
    show(0);
  }

  function sort(header, column) {
    const numeric = header.classList.contains("n");
    const descending = header.ariaSort ? header.ariaSort === "ascending" : numeric;
    const compare = numeric ? (a, b) => a - b : alphabet.compare;
    for (const other of headers) other.ariaSort = null;
    header.ariaSort = descending ? "descending" : "ascending";
    sorted = [...rows].sort((a, b) => (descending ? -1 : 1) * compare(a[column], b[column]));
    filter();
  }

  search.addEventListener("input", filter);
  headers.forEach((header, column) => header.addEventListener("click", () => sort(header, column)));
  for (const button of [previous, next]) button.addEventListener("click", () => show(page + Number(button.value)));
  show(0);
}

if (data.labels.length) searchable(document.getElementById("labels-table"), data.labels, labelDetails);
if (data.mesh.length) searchable(document.getElementById("mesh-table"), data.mesh);
for (const [name, ui] of data.labels.filter(([, ui]) => data.samples[ui]).slice(0, CARDS)) {
  const card = element("div", {}, element("h3", {}, name), article(data.samples[ui][0]));
  document.querySelector("#recovered .cards").append(card);
}
