// How each label looks. Its name and sign always go with its colour.

import { fill, make, percent } from "./dom.js";

const LOOKS = new Map([
  ["statement", ["Statement", "•", 255]],
  ["order", ["Order", "!", 45]],
  ["yes_no_question", ["Yes/no question", "?", 305]],
  ["other_question", ["Open question", "?", 335]],
  ["question", ["Question", "?", 305]],
  ["yes", ["Yes", "✓", 150]],
  ["no", ["No", "✕", 22]],
  ["backchannel", ["Backchannel", "~", 195]],
  ["floor", ["Holds the floor", "⋯", 85]],
  ["disruption", ["Broken off", "/", 5]],
  ["repeat_request", ["Repeat request", "↺", 65]],
  ["greeting", ["Greeting", "›", 220]],
  ["thanks", ["Thanks", "♥", 355]],
  ["goodbye", ["Goodbye", "‹", 280]],
]);

/** The name, sign and hue of any label, also of a user's own model. */
export function look(label) {
  const hashed = () => [...label].reduce((hue, letter) => (hue * 31 + letter.codePointAt(0)) % 360, 7);
  const [name, sign, hue] = LOOKS.get(label) ?? [label.replaceAll("_", " "), "•", hashed()];
  return { name, sign, hue };
}

export function tint(element, label) {
  element.style.setProperty("--hue", look(label).hue);
  return element;
}

export function badge(label) {
  const { name, sign } = look(label);
  return tint(make("span.badge", {}, make("i", { ariaHidden: true }, sign), name), label);
}

/** Show an act's label and words in `element`. A partial act is dashed and says so in place of its confidence. */
export function showAct(element, { message: act, corrected }) {
  const label = corrected ?? act.label;
  const remark = act.state === "partial" ? "so far" : corrected ? "corrected" : percent(act.confidence);
  Object.assign(tint(element, label).dataset, { state: act.state, label });
  fill(
    element,
    make("span.verdict", {}, badge(label), make("small", {}, remark)),
    make("span.words", {}, act.text),
  );
}
