"use strict";
// Without this script the page still shows everything.
const FIRST_CASES = 6;
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function openTab(id) {
  const sections = all(".evaluation");
  if (!sections.some((section) => section.id === id)) return;
  for (const section of sections) section.classList.toggle("behind", section.id !== id);
  for (const tab of all(".tabs a")) tab.setAttribute("aria-current", tab.hash === `#${id}`);
}

function filter(box, most = FIRST_CASES) {
  const form = box.querySelector("form");
  const wanted = all("select, :checked:is(input)", form).map((control) => control.value).filter(Boolean);
  const words = form.elements.words.value.trim().toLowerCase();
  let found = 0;
  for (const item of all(".case", box)) {
    const tags = JSON.parse(item.dataset.tags);
    const passes = wanted.every((tag) => tags.includes(tag)) && item.textContent.toLowerCase().includes(words);
    item.hidden = !passes || ++found > most;
  }
  const count = form.querySelector("output");
  count.value = `${found} / ${all(".case", box).length}`;
  box.querySelector("button").hidden = found <= most;
}

for (const box of all(".cases")) {
  const form = box.querySelector("form");
  form.hidden = !box.querySelector(".case");
  form.addEventListener("input", () => filter(box));
  form.addEventListener("submit", (event) => event.preventDefault());
  box.querySelector("button").addEventListener("click", () => filter(box, Infinity));
  filter(box);
}

for (const link of all("a[href^='#e']")) {
  link.addEventListener("click", (event) => {
    const place = document.querySelector(link.hash);
    openTab(place.closest(".evaluation").id);
    if (link.closest(".tabs")) event.preventDefault();
    if (!link.dataset.tags) return;
    const tags = JSON.parse(link.dataset.tags);
    place.querySelector("form").reset();
    for (const option of all("option", place)) if (tags.includes(option.value)) option.selected = true;
    filter(place);
  });
}

addEventListener("beforeprint", () => all("details").forEach((details) => (details.open = true)));
openTab(document.querySelector(".row a").hash.slice(1));
openTab(location.hash.slice(1).split("-")[0]);
