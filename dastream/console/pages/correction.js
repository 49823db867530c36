// The form that corrects an act's label, or takes the correction back.

import { byId, offer } from "./dom.js";
import { look } from "./labels.js";

/** Returns a function that shows the form for an entry. `onUse` is called when somebody starts to fill it in. */
export function connectCorrection(feed, onUse) {
  const [form, labels, undo, outcome] = ["correction", "label", "undo", "outcome"].map(byId);
  let shown;

  function send(label) {
    const sent = feed.publish("control", { type: "correct", act: shown.message.id, label });
    outcome.textContent = sent ? "Learning…" : "Not connected, so nothing was sent.";
  }

  form.addEventListener("focusin", () => onUse(shown.key)); // or the next act would take this one's place
  form.onsubmit = (event) => {
    event.preventDefault();
    send(labels.value);
  };
  undo.onclick = () => send(null);

  return (entry) => {
    form.hidden = entry?.message.state !== "final";
    if (form.hidden) return;
    const known = feed.get("status")?.labels ?? Object.keys(entry.message.scores);
    const options = known.map((label) => [label, look(label).name]);
    offer(labels, options, entry === shown ? labels.value : (entry.corrected ?? entry.message.label));
    if (entry !== shown) outcome.textContent = entry.correction ? describe(entry.correction) : "";
    undo.hidden = !entry.corrected;
    shown = entry;
  };
}

function describe({ state, label, profile, reason }) {
  if (state === "refused") return `Not learned: ${reason}`;
  return label ? `Learned by the profile “${profile}”.` : "The correction is undone.";
}
