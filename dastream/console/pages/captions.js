// Captions that carry the act, for people who cannot hear intonation.

import { make, mirror } from "./dom.js";
import { badge, tint } from "./labels.js";

const LINES = 3;
const MARKS = new Map([
  ["yes_no_question", "?"],
  ["other_question", "?"],
  ["question", "?"],
  ["repeat_request", "?"],
  ["order", "!"],
  ["floor", "…"],
  ["disruption", " —"],
]);

/** The words, with the punctuation that the act calls for in place of the recogniser's guess. */
function punctuated({ text, label, state }) {
  const words = text.replace(/[\s.,!?…]+$/u, "").replace(/^\p{Ll}/u, (letter) => letter.toUpperCase());
  return words + (MARKS.get(label) ?? (state === "final" ? "." : ""));
}

export function showCaptions(list, acts) {
  mirror(
    list,
    acts.slice(-LINES),
    () => make("li"),
    (line, { speaker, message: act }) => {
      tint(line, act.label).dataset.state = act.state;
      line.ariaHidden = act.state !== "final"; // a screen reader reads each act once
      const verdict = make("span.verdict", {}, badge(act.label), make("small", {}, speaker));
      line.replaceChildren(verdict, make("span.words", {}, punctuated(act)));
    },
  );
}
