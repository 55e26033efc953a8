// Lays out an answer. Every figure and verdict comes from the server.

export const $ = (selector, within = document) => within.querySelector(selector);
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function element(tag, content = [], properties = {}, variables = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...[content].flat());
  setVariables(made, variables);
  return made;
}

function setVariables(target, variables) {
  for (const [name, value] of Object.entries(variables)) target.style.setProperty(`--${name}`, value);
}

function tableRow(heading, cells) {
  return element("tr", [element("th", heading, { scope: "row" }), ...cells]);
}

function showMessage(input, error, question) {
  input.setAttribute("aria-invalid", Boolean(error));
  const message = $(`#${input.id}-error`);
  message.textContent = error ?? question ?? "";
  message.classList.toggle("question", Boolean(question && !error));
}

function showFields(answer) {
  const errors = new Map(Object.entries(answer.errors ?? {}));
  const questions = new Map(Object.entries(answer.questions ?? {}));
  for (const field of all("[data-variable]")) {
    showMessage(field, errors.get(field.dataset.variable), questions.get(field.dataset.variable));
  }
  for (const button of all("[data-confirm]")) button.hidden = !answer.confirm?.includes(button.dataset.confirm);
  if ($("#note")) showMessage($("#note"), answer.note_error);
}

function showRisk(row, risk) {
  row.dataset.against = risk?.risk == null ? "" : (risk.against_baseline ?? "unknown");
  row.dataset.risk = risk?.risk ?? "";
  for (const slot of all("[data-text]", row)) slot.textContent = risk?.text[slot.dataset.text] ?? "";
  setVariables(row, risk?.places ?? { baseline: row.dataset.baselinePlace });
}

// The status line, and its copy in the bar that a phone keeps in view.
function showStatus(answer) {
  const wrong = all("[aria-invalid=true]"), status = $("#status"), [first] = answer.risks ?? [];
  const links = wrong.map((input) => element("a", input.labels[0].firstChild.textContent.trim(), { href: `#${input.id}` }));
  if (links.length) status.replaceChildren("No risk until you correct: ", ...links.flatMap((link) => [", ", link]).slice(1), ".");
  else status.textContent = answer.detail || answer.basis || status.dataset.empty;
  status.classList.toggle("error", Boolean(links.length || answer.detail));
  const warnings = answer.warnings ?? [];
  $("#warnings").replaceChildren(...warnings.map((warning) => element("li", warning)));
  $("#headline").href = wrong.length ? `#${wrong[0].id}` : "#results";
  $("#headline span").textContent = first ? `${$("#risks h3").textContent}: ${first.text.risk}, ${first.text.words}` : status.textContent;
  $("#headline strong").textContent = (warnings[0] ?? "") + (warnings.length > 1 ? ` And ${warnings.length - 1} more.` : "");
}

function showSection(section, holder, items, draw) {
  $(section).hidden = !items;
  $(`${section} ${holder}`).replaceChildren(...(items ?? []).flatMap(draw));
}

function drawPiece({ text, shap, strength }) {
  if (!shap) return text;
  return element("mark", text, { className: shap > 0 ? "up" : "down", title: `${shap.toFixed(3)} log-odds` }, { strength });
}

function drawEffect({ label, entry, text, strength }) {
  const bar = element("td", [], { className: strength > 0 ? "bar up" : "bar" }, { strength });
  return tableRow([`${label} `, element("small", entry)], [bar, element("td", text)]);
}

function drawSuggestion({ variable, label }) {
  const button = element("button", label, { type: "button" });
  button.dataset.ask = all("[data-variable]").find((field) => field.dataset.variable === variable).id;
  return button;
}

function drawLab(lab) {
  const standard = `${Number(lab.standard_value.toPrecision(3))} ${lab.standard_unit}`;
  return tableRow(lab.label, [`${lab.value} ${lab.unit}`, standard, `“${lab.phrase}”`].map((text) => element("td", text)));
}

function drawRecordSection({ heading, lines }) {
  const section = element("section", [element("h2", heading), element("ul", lines.map((line) => element("li", line)))]);
  section.dataset.heading = heading;
  return section;
}

export function showRecord(record) {
  $("#record time").textContent = record?.date ?? "";
  $("#record div").replaceChildren(...(record?.sections.map(drawRecordSection) ?? ["There is no risk to print."]));
  $("#print").disabled = $("#copy").disabled = !record;
  $("#copy").textContent = "Copy as text";
}

export function show(answer) {
  showFields(answer);
  all("#risks li").forEach((row, i) => showRisk(row, answer.risks?.[i]));
  showStatus(answer);
  showRecord(answer.record);
  showSection("#ask-next", "span + span", answer.ask_next?.length ? answer.ask_next : null, drawSuggestion);
  showSection("#sources", "dl", answer.sources, ({ label, text }) => [element("dt", label), element("dd", text)]);
  showSection("#effects", "tbody", answer.effects, drawEffect);
  showSection("#highlights", ".note", answer.highlights, drawPiece);
  showSection("#highlights", "tbody", answer.phrases, ({ phrase, text }) => tableRow(phrase, [element("td", text)]));
  showSection("#labs", "tbody", answer.labs, drawLab);
  const most = Math.max(...(answer.attention ?? []).flatMap((row) => row.weights));
  showSection("#attention", "tbody", answer.attention, ({ label, weights }) =>
    tableRow(label, weights.map((w) => element("td", (100 * w).toFixed(most < 0.1 ? 1 : 0), {}, { strength: w / most }))),
  );
}
