"use strict";
document.documentElement.classList.add("scripted");
document.addEventListener("DOMContentLoaded", () => document.querySelectorAll(".table").forEach(enhance));

const FOLDED_ROWS = 25;
const ROWS_PER_CLICK = 1000;
const ROWS_WORTH_A_FILTER = 8;
const byName = new Intl.Collator("en", { numeric: true }).compare;

function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// Numbers come before text and blanks, whichever way a column is sorted.
function sortRows(rows, column, direction) {
  const keyed = rows.map((row) => {
    const cell = row.cells[column];
    const text = cell.textContent;
    return { row, text, number: Number(cell.dataset.n), rank: "n" in cell.dataset ? 0 : text ? 1 : 2 };
  });
  keyed.sort((a, b) => a.rank - b.rank || direction * (a.rank ? byName(a.text, b.text) : a.number - b.number));
  return keyed.map((key) => key.row);
}

function enhance(box) {
  const table = box.querySelector("table");
  const body = table.tBodies[0];
  const headers = [...table.tHead.rows[0].cells];
  const original = [...body.rows];
  const texts = new Map();
  let sorted = original;
  let words = [];
  let limit = FOLDED_ROWS;

  const tools = add(box, "div", { className: "tools" });
  box.prepend(tools);
  const status = add(box, "div", { className: "status" });
  const note = add(status, "span", { role: "status" });
  const more = add(status, "button", { type: "button", onclick: () => { limit += ROWS_PER_CLICK; show(); } });

  function matches(row) {
    if (!texts.has(row)) texts.set(row, Array.from(row.cells, (cell) => cell.textContent).join(" ").toLowerCase());
    return words.every((word) => texts.get(row).includes(word));
  }

  function show() {
    const found = words.length ? sorted.filter(matches) : sorted;
    const shown = found.slice(0, limit);
    const count = (rows) => rows.length.toLocaleString("en");
    const left = found.length - shown.length;
    body.textContent = "";
    shown.forEach((row) => body.appendChild(row));
    // The total is of every row, so it would mislead under a filter.
    if (table.tFoot) table.tFoot.hidden = words.length > 0;
    note.textContent = [
      words.length ? `${count(found)} of ${count(original)} rows match “${words.join(" ")}”.` : "",
      left ? `Showing the first ${count(shown)} of ${count(found)} rows.` : "",
    ].join(" ").trim();
    more.hidden = !left;
    more.textContent = left > ROWS_PER_CLICK ? "Show more" : "Show all";
  }

  if (original.length >= ROWS_WORTH_A_FILTER) {
    add(tools, "input", {
      type: "search", placeholder: "Filter rows", ariaLabel: "Filter rows",
      oninput: (event) => { words = event.target.value.toLowerCase().split(/\s+/).filter(Boolean); show(); },
    });
  }
  if (table.tHead.querySelector(".wide")) {
    const label = add(tools, "label", {});
    add(label, "input", { type: "checkbox", onchange: (event) => box.classList.toggle("all-columns", event.target.checked) });
    label.append(" All columns");
  }
  headers.forEach((header, column) => {
    const textContent = header.textContent;
    header.textContent = "";
    add(header, "button", { type: "button", textContent, title: "Sort" });
    // A third click restores the report's own order, which is worst first.
    header.onclick = () => {
      const order = { null: "ascending", ascending: "descending" }[header.getAttribute("aria-sort")];
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      if (order) header.setAttribute("aria-sort", order);
      sorted = order ? sortRows(original, column, order === "ascending" ? 1 : -1) : original;
      show();
    };
  });
  show();
  box.classList.add("ready");
}
