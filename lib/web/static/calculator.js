// Sends what is typed, and keeps it while the page is open. Nothing is stored.

import { $, all, show, showRecord } from "./answer.js";

const PAUSE_MS = 120, STALE_MS = 600, TIMEOUT_MS = 5000;
const NO_ANSWER = { detail: "The server gave no answer. Check that riskbook serve is running." };
// What was entered on any tab, by variable and unit.
const entered = new Map(), confirmed = new Set();
let edits = 0, record = null, blanking = null, path = location.pathname;

const inputs = () => all("[data-variable], #note");
const keyOf = ({ dataset }) => JSON.stringify([dataset.variable, dataset.unit]);
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

async function ask() {
  const { endpoint, checksum } = $("#patient").dataset;
  const variables = Object.fromEntries(all("[data-variable]").map((field) => [field.dataset.variable, field.value]));
  const body = { variables, note: $("#note")?.value, outcome: $("#outcome").value, confirmed: [...confirmed], checksum };
  try {
    const response = await fetch(endpoint, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    return await response.json();
  } catch {
    return NO_ANSWER;
  }
}

async function update() {
  const edit = ++edits;
  $("#results").setAttribute("aria-busy", true);
  showRecord(null);
  // While one patient is edited, the last risk stays for a moment, so that the page does not flicker.
  blanking ??= setTimeout(() => show({ basis: "Calculating…" }), STALE_MS);
  await pause(PAUSE_MS);
  if (edit !== edits) return;
  const answer = await ask();
  // An answer to an earlier state of the form may arrive after a later one.
  if (edit !== edits) return;
  clearTimeout(blanking);
  blanking = null;
  record = answer.record;
  show(answer);
  $("#results").setAttribute("aria-busy", false);
}

function edited(input) {
  entered.set(keyOf(input), input.value);
  confirmed.delete(input.dataset.variable);
  update();
}

function fill() {
  for (const input of inputs()) {
    input.value = entered.get(keyOf(input)) ?? "";
    if (input.selectedIndex < 0) input.value = ""; // another tab's category
  }
  show({});
  update();
}

function newPatient(values = {}) {
  entered.clear();
  confirmed.clear();
  for (const field of all("[data-variable]")) {
    if (Object.hasOwn(values, field.dataset.variable)) entered.set(keyOf(field), values[field.dataset.variable]);
  }
  search("");
  fill();
}

function search(text) {
  if (!$("#search")) return;
  $("#search").value = text;
  const words = text.toLowerCase().split(/\s+/);
  for (const field of all(".field")) {
    field.hidden = !words.every((word) => field.dataset.search.toLowerCase().includes(word));
  }
  $("#no-match").hidden = Boolean($(".field:not([hidden])"));
}

function goTo(input) {
  search("");
  input.focus({ preventScroll: true });
  input.scrollIntoView({ block: "center" });
}

// The other model's page takes this one's place without a reload, which would lose the entries.
async function openTab(address) {
  edits++;
  show({});
  try {
    const response = await fetch(address, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (!response.ok) return location.assign(address);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const unwanted of all("noscript", page)) unwanted.remove();
    document.title = page.title;
    document.body.replaceWith(page.body);
  } catch {
    return show(NO_ANSWER);
  }
  if (location.href !== address) history.pushState(null, "", address);
  path = location.pathname;
  $("nav [aria-current]")?.focus();
  confirmed.clear();
  fill();
}

async function copy(button) {
  try {
    await navigator.clipboard.writeText(record.text);
    button.textContent = "Copied";
  } catch {
    button.textContent = "The browser refused to copy";
  }
}

const CLICKS = {
  "nav a": (link) => openTab(link.href),
  "a[href^='#v'], a[href='#note']": (link) => goTo($(link.hash)),
  "[data-ask]": (button) => goTo($(`#${button.dataset.ask}`)),
  "[type=reset]": () => newPatient(),
  "[data-patient]": (button) => newPatient(JSON.parse(button.dataset.patient)),
  "[data-note]": (button) => {
    entered.set(keyOf($("#note")), button.dataset.note);
    fill();
  },
  "[data-confirm]": (button) => {
    confirmed.add(button.dataset.confirm);
    $("input", button.closest(".field")).focus();
    update();
  },
  "#print": () => print(),
  "#copy": copy,
};

document.addEventListener("click", (event) => {
  for (const [selector, act] of Object.entries(CLICKS)) {
    const target = event.target.closest(selector);
    if (target && !(target.href && (event.ctrlKey || event.metaKey || event.shiftKey))) {
      event.preventDefault();
      return act(target);
    }
  }
});
document.addEventListener("input", ({ target }) => {
  if (target.id === "search") search(target.value);
  else if (target.id === "outcome") update();
  else edited(target);
});
document.addEventListener("submit", (event) => event.preventDefault());
window.addEventListener("popstate", () => location.pathname !== path && openTab(location.href));
// What was typed before this script arrived.
for (const input of inputs()) entered.set(keyOf(input), input.value);
fill();
