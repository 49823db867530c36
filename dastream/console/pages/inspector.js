// One act in detail: what the words said, what the voice said, and the two fused.

import { fill, make, percent } from "./dom.js";
import { badge, look, tint } from "./labels.js";

const ROWS = 3;

export function showScores(element, entry) {
  if (element.entry === entry && element.children.length) return;
  element.entry = entry;
  if (!entry)
    return fill(element, make("p.empty", {}, "Choose an act to see what its words and its sound each said."));
  const act = entry.message;
  const columns = [
    ["Words", act.word_scores ?? act.scores],
    ["Prosody", act.prosody_scores],
    ["Fused", act.scores],
  ];
  const weight = (label) =>
    columns.reduce((sum, [, scores]) => sum + (scores?.[label] ?? 0) / 4, act.scores[label] ?? 0);
  const all = new Set(columns.flatMap(([, scores]) => Object.keys(scores ?? {})));
  const labels = [...all].sort((a, b) => (b === act.label) - (a === act.label) || weight(b) - weight(a));
  const heads = ["Label", ...columns.map(([name]) => name)].map((name) => make("th", { scope: "col" }, name));
  const rows = labels.slice(0, ROWS).map((label) => {
    const cells = columns.map(([name, scores]) => cell(scores?.[label] ?? (name === "Prosody" ? null : 0)));
    return tint(make("tr", {}, make("th", { scope: "row" }, badge(label)), ...cells), label);
  });
  fill(
    element,
    make("blockquote", {}, act.text),
    make("p.note", {}, summary(act)),
    make("table.scores", {}, make("thead", {}, make("tr", {}, ...heads)), make("tbody", {}, ...rows)),
  );
}

/** A bar filled to `share` of its width. */
export function bar(share) {
  const element = make("span.bar", { ariaHidden: true });
  element.style.setProperty("--share", share);
  return element;
}

function cell(share) {
  return share === null ? make("td.none", {}, "–") : make("td", {}, percent(share), bar(share));
}

function summary(act) {
  if (!act.prosody) return `The words alone decided${act.no_prosody ? `: ${act.no_prosody}` : ""}.`;
  const [byWords] = Object.entries(act.word_scores ?? act.scores).sort((a, b) => b[1] - a[1])[0];
  if (byWords === act.label) return "Prosody took part, and the words' label stands.";
  return `The words alone said “${look(byWords).name}”. The voice changed that.`;
}
