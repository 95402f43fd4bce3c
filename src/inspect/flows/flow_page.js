"use strict";
const filter = document.getElementById("filter");
const verdict = document.getElementById("verdict");
const rows = Array.from(document.querySelectorAll("tbody tr"), (row) => ({
  row,
  ends: row.dataset.ends.split(" "),
  text: [row.dataset.ends, ...Array.from(row.cells, (cell) => cell.textContent)].join(" ").toLowerCase(),
}));
let chosen = null;

function show() {
  const words = filter.value.toLowerCase().split(/\s+/);
  const edges = new Set();
  let count = 0;
  for (const {row, ends, text} of rows) {
    row.hidden = !(words.every((word) => text.includes(word)) &&
                   (!verdict.value || row.className === verdict.value) &&
                   (!chosen || ends.includes(chosen.dataset.name)));
    if (row.hidden) continue;
    edges.add(row.dataset.edge);
    count += 1;
  }
  for (const edge of document.querySelectorAll(".edge")) edge.classList.toggle("faded", !edges.has(edge.dataset.edge));
  for (const box of document.querySelectorAll(".box")) box.classList.toggle("chosen", box === chosen);
  document.getElementById("shown").value = `${count} of ${rows.length} flows`;
}

for (const box of document.querySelectorAll(".box")) {
  const choose = () => {
    chosen = chosen === box ? null : box;
    show();
  };
  box.addEventListener("click", choose);
  box.addEventListener("keydown", (event) => event.key === "Enter" && choose());
}
filter.form.addEventListener("input", show);
filter.form.addEventListener("submit", (event) => event.preventDefault());
show();
