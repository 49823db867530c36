// The conversation as a list: one row for each turn or prompt.

import { fill, make, mirror } from "./dom.js";
import { showAct } from "./labels.js";
import { nameOf } from "./site.js";

/** Show a site's entries in `list`. With `onChoose` the acts are buttons; `notes` go under them, by act id. */
export function showTranscript(list, entries, { chosen, onChoose, notes = {}, hold = false }) {
  // The list keeps to its end until somebody scrolls up, or it is told to `hold`.
  const atEnd =
    list.scrollTop >= (list.lastEnd ?? 0) - 24 || list.scrollHeight - list.scrollTop - list.clientHeight < 24;
  const rows = new Map();
  for (const entry of entries) {
    const key = entry.kind === "act" ? `turn ${entry.message.turn}` : entry.key;
    if (!rows.has(key)) rows.set(key, { ...entry, key, parts: [] });
    rows.get(key).parts.push(entry);
  }
  const makeAct = ({ key }) =>
    onChoose
      ? make("button.act", { type: "button", tabIndex: -1, onclick: () => onChoose(key) })
      : make("div.act");
  mirror(list, [...rows.values()], makeRow, (row, { kind, parts }) => {
    if (kind !== "act") return;
    const [, acts, remarks] = row.children;
    mirror(acts, parts, makeAct, showAct);
    if (onChoose) for (const act of acts.children) act.ariaPressed = act.key === chosen;
    const said = [...new Set(parts.map(({ message }) => notes[message.id]).filter(Boolean))].join(" ");
    if (remarks.textContent !== said) fill(remarks, said);
  });
  if (atEnd && !hold) toEnd(list);
}

/** Scroll the list, but not the page, to an act; with no such act, to the end. */
export function revealAct(list, key) {
  const act = [...list.querySelectorAll(".act")].find((element) => element.key === key);
  if (!act) return toEnd(list);
  const [inner, outer] = [act.getBoundingClientRect(), list.getBoundingClientRect()];
  list.scrollTop += Math.min(inner.top - outer.top - 32, Math.max(0, inner.bottom - outer.bottom + 8));
}

function toEnd(list) {
  list.scrollTop = list.scrollHeight;
  list.lastEnd = list.scrollTop;
}

function makeRow({ kind, speaker, message }) {
  if (kind === "dialog") return make("li.opening", {}, "New dialog");
  const name = make("b", {}, nameOf(speaker));
  if (kind === "prompt") return make("li.said", {}, name, make("div.prompt", {}, message.text));
  return make("li.turn", {}, name, make("div.row"), make("p.note"));
}
