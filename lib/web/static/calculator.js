// Sends what is typed and lays out the answer. Every figure and verdict comes from the server.

const $ = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const form = $("#patient"), results = $("#results"), note = $("#note"), search = $("#search");
const fields = all("[data-variable]"), rows = all("#risks li");
const PAUSE_MS = 120;
let edits = 0;

function element(tag, text, variables = {}) {
  const made = document.createElement(tag);
  made.textContent = text;
  setVariables(made, variables);
  return made;
}

function setVariables(target, variables) {
  for (const [name, value] of Object.entries(variables)) target.style.setProperty(`--${name}`, value);
}

function tableRow(heading, cells) {
  const row = element("tr", "");
  row.append(Object.assign(element("th", heading), { scope: "row" }), ...cells);
  return row;
}

function showError(input, message) {
  input.setAttribute("aria-invalid", Boolean(message));
  $(`#${input.id}-error`).textContent = message ?? "";
}

function showRisk(row, risk) {
  row.dataset.against = risk ? (risk.against_baseline ?? "unknown") : "";
  row.dataset.risk = risk?.risk ?? "";
  for (const slot of all("[data-text]", row)) slot.textContent = risk?.text[slot.dataset.text] ?? "";
  setVariables(row, risk?.places ?? { baseline: row.dataset.baselinePlace });
}

function showSection(section, holder, items, draw) {
  $(section).hidden = !items;
  $(`${section} ${holder}`).replaceChildren(...(items ?? []).map(draw));
}

function drawPiece({ text, shap, strength }) {
  if (!shap) return text;
  const mark = element("mark", text, { strength });
  return Object.assign(mark, { className: shap > 0 ? "up" : "down", title: `${shap.toFixed(3)} log-odds` });
}

function show(answer) {
  const errors = new Map(Object.entries(answer.errors ?? {})), risks = answer.risks ?? [];
  for (const field of fields) showError(field, errors.get(field.dataset.variable));
  if (note) showError(note, answer.note_error);
  rows.forEach((row, i) => showRisk(row, risks[i]));
  const wrong = all("[aria-invalid=true]").map((input) => input.labels[0].firstChild.textContent.trim());
  const stale = errors.size && "The model has changed. Reload the page.";
  const problem = wrong.length ? `No risk until you correct: ${wrong.join(", ")}.` : answer.detail || stale;
  const status = problem || answer.basis || $("#status").dataset.empty;
  $("#status").textContent = status;
  $("#status").classList.toggle("error", Boolean(problem));
  $("#warnings").textContent = (answer.warnings ?? []).join(" ");
  $("#headline span").textContent = risks.length
    ? `${$("h3", rows[0]).textContent}: ${risks[0].text.risk}, ${risks[0].text.words}`
    : status;
  showSection("#highlights", ".note", answer.highlights, drawPiece);
  showSection("#labs", "tbody", answer.labs, (lab) =>
    tableRow(lab.label, [
      element("td", `${lab.value} ${lab.unit}`),
      element("td", `${Number(lab.standard_value.toPrecision(3))} ${lab.standard_unit}`),
    ]),
  );
  const most = Math.max(...(answer.attention ?? []).flatMap((row) => row.weights));
  showSection("#attention", "tbody", answer.attention, ({ label, weights }) =>
    tableRow(label, weights.map((w) => element("td", (100 * w).toFixed(most < 0.1 ? 1 : 0), { strength: w / most }))),
  );
  results.setAttribute("aria-busy", false);
}

async function ask() {
  const variables = Object.fromEntries(fields.map((field) => [field.dataset.variable, field.value]));
  try {
    const response = await fetch(form.dataset.endpoint, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ variables, note: note?.value }),
    });
    return await response.json();
  } catch {
    return { detail: "The server gave no answer. Check that riskbook serve is running." };
  }
}

async function update() {
  const edit = ++edits;
  results.setAttribute("aria-busy", true);
  await new Promise((resume) => setTimeout(resume, PAUSE_MS));
  if (edit !== edits) return;
  const answer = await ask();
  // An answer to an earlier state of the form may arrive after a later one.
  if (edit === edits) show(answer);
}

function filter(text) {
  const words = text.toLowerCase().split(/\s+/);
  for (const field of all(".field")) {
    field.hidden = !words.every((word) => field.dataset.search.toLowerCase().includes(word));
  }
}

form.addEventListener("input", ({ target }) => (target === search ? filter(search.value) : update()));
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => {
  filter("");
  update();
});
for (const button of all("[data-patient]")) {
  button.addEventListener("click", () => {
    const values = new Map(Object.entries(JSON.parse(button.dataset.patient)));
    for (const field of fields) field.value = values.get(field.dataset.variable) ?? "";
    update();
  });
}
for (const button of all("[data-note]")) {
  button.addEventListener("click", () => {
    note.value = button.dataset.note;
    update();
  });
}
show({});
update();
