"use strict";
const $ = (id) => document.getElementById(id);
const { items, criteria, scale, file, words } = JSON.parse($("packet").textContent);
const groups = [...document.querySelectorAll(".criterion")];
const storageKey = `textgauge.study.1.${items[0].code}`;
const FIELDS = [...criteria, "comment"];

// One row for each item, in the packet's order: what is stored is what is saved.
let rows = items.map(({ code }) => ({ code }));
let at = 0;
let active = 0;

const phrase = (name, values) => words[name].replace(/\{(\w+)\}/g, (_, key) => values[key]);
const unscored = (row) => criteria.filter((name) => !scale.includes(row[name]));
const left = () => rows.filter((row) => unscored(row).length).length;

function restore() {
  try {
    const stored = JSON.parse(localStorage.getItem(storageKey));
    if (stored) rows = stored.rows;
    return stored?.at;
  } catch {
    $("warning").hidden = false;
  }
}

// Another tab may have rated since this one last looked.
function store(change) {
  if ($("warning").hidden) restore();
  change?.();
  try {
    localStorage.setItem(storageKey, JSON.stringify({ rows, at }));
  } catch {
    $("warning").hidden = false;
  }
}

function draw() {
  $("position").textContent = phrase("item", { n: at + 1, total: items.length });
  $("rated").textContent = phrase("rated", { n: items.length - left(), total: items.length });
  $("progress").value = 1 - left() / items.length;
  $("message").textContent = left() ? "" : words.done;
  $("previous").disabled = at === 0;
  $("next").disabled = at === items.length - 1;
  $("comment").value = rows[at].comment ?? "";
  groups.forEach((group, index) => {
    group.classList.toggle("active", index === active);
    for (const button of group.querySelectorAll("button")) {
      button.setAttribute("aria-pressed", Number(button.value) === rows[at][criteria[index]]);
    }
  });
  [...$("map").children].forEach((cell, index) => {
    const missing = unscored(rows[index]).length;
    cell.className = missing === 0 ? "done" : missing < criteria.length ? "begun" : "";
    cell.classList.toggle("here", index === at);
  });
}

function show(index) {
  at = Math.max(0, Math.min(index, items.length - 1));
  active = Math.max(0, criteria.indexOf(unscored(rows[at])[0]));
  $("code").textContent = items[at].code;
  for (const part of ["source", "reference", "output"]) {
    $(part).textContent = items[at][part];
    $(part).parentElement.hidden = !items[at][part];
    $(part).parentElement.scrollTop = 0;
  }
  scrollTo(0, 0);
  store();
  draw();
}

function showUnrated() {
  const open = rows.flatMap((row, index) => (unscored(row).length ? [index] : []));
  if (open.length) show(open.find((index) => index > at) ?? open[0]);
}

function activate(index) {
  active = (index + criteria.length) % criteria.length;
  draw();
}

function set(field, value) {
  store(() => (rows[at][field] = value));
}

// The last score of an item turns the page. A correction does not.
function rate(score) {
  const wasOpen = unscored(rows[at]).length > 0;
  set(criteria[active], score);
  const [following] = unscored(rows[at]);
  activate(following === undefined ? active + 1 : criteria.indexOf(following));
  if (wasOpen && following === undefined) showUnrated();
}

function save() {
  store();
  const full = rows.map((row) => ({
    code: row.code,
    ...Object.fromEntries(FIELDS.map((field) => [field, row[field] ?? null])),
  }));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(full, null, 1)], { type: "application/json" }));
  link.download = file;
  link.click();
  $("message").textContent = phrase(left() ? "savedPart" : "saved", { file, n: left() });
}

// A saved file fills the blanks. It replaces nothing that was typed in this browser.
async function load({ target }) {
  const saved = await target.files[0].text().then(JSON.parse).catch(() => null);
  target.value = "";
  $("guide").close();
  if (!rows.every((row, index) => saved?.[index]?.code === row.code)) {
    $("message").textContent = words.wrongFile;
    return;
  }
  store(() => rows.forEach((row, n) => FIELDS.forEach((field) => (row[field] ??= saved[n][field]))));
  const open = rows.findIndex((row) => unscored(row).length);
  show(open < 0 ? at : open);
}

const SHORTCUTS = {
  ...Object.fromEntries(scale.map((score) => [score === 10 ? "x" : score, () => rate(score)])),
  arrowup: () => activate(active - 1),
  arrowdown: () => activate(active + 1),
  arrowleft: () => show(at - 1),
  arrowright: () => show(at + 1),
  delete: () => (set(criteria[active], null), draw()),
  backspace: () => SHORTCUTS.delete(),
  n: showUnrated,
  c: () => $("comment").focus(),
  s: save,
  "?": () => $("guide").showModal(),
};

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey) {
    // The browser's own Save would write the page, which holds no ratings.
    if (key === "s") event.preventDefault(), save();
  } else if (event.target === $("comment")) {
    if (key === "escape" && !event.isComposing) event.target.blur();
  } else if (SHORTCUTS[key] && !event.altKey && !$("guide").open) {
    event.preventDefault();
    if (!event.repeat || key.startsWith("arrow")) SHORTCUTS[key]();
  }
});
addEventListener("focus", () => (store(), draw()));
addEventListener("beforeunload", (event) => $("warning").hidden || event.preventDefault());

groups.forEach((group, index) => {
  group.onclick = ({ target, detail: clicks }) => {
    // The second half of a double click would rate the next item unread.
    if (clicks > 1) return;
    activate(index);
    if (target.matches("button")) target.blur(), rate(Number(target.value));
  };
});
items.forEach((_, index) => {
  const cell = Object.assign(document.createElement("button"), { title: index + 1, tabIndex: -1 });
  cell.onclick = () => show(index);
  $("map").append(cell);
});
$("comment").oninput = ({ target }) => set("comment", target.value);
$("previous").onclick = SHORTCUTS.arrowleft;
$("next").onclick = SHORTCUTS.arrowright;
$("open-guide").onclick = SHORTCUTS["?"];
$("save").onclick = save;
$("load").onclick = () => $("file").click();
$("file").onchange = load;

const resumed = restore();
show(resumed ?? 0);
if (resumed === undefined) $("guide").showModal();
