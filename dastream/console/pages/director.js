// Turns the public messages into the face's behaviour.

import { BEHAVIOURS, behaviourFor } from "./behaviours.js";
import { loudness } from "./contour.js";

const SURE = 0.5; // below this confidence, a partial act only gets attention
const LETTERS_A_SECOND = 16;

export class Director {
  /** "listen" reacts to the speaker; "mirror" acts out what they do. */
  mode = "listen";
  /** Whom it follows; empty for everybody. */
  speaker = "";
  /** The user's changes to the table. */
  changes = new URLSearchParams(location.search);
  #timer;
  #reactedAt = -Infinity;
  #voices = new Set();

  /** `caption` is an element that says in words what the face does. */
  constructor(face, caption) {
    Object.assign(this, { face, caption });
    this.perform("rest");
  }

  hear(message) {
    if (this.speaker && message.speaker && message.speaker !== this.speaker) return;
    switch (message.type) {
      case "speech_started":
        if (message.during_prompt) return; // it may be the kiosk's own voice
        this.#voices.add(message.speaker);
        return this.#afterReacting("attend");
      case "speech_stopped":
        return void this.#voices.delete(message.speaker);
      case "act":
        return this.#act(message);
      case "contour":
        if (this.mode === "mirror" && this.#voices.has(message.speaker)) {
          this.face.speak(0.2, loudness(Math.max(...message.energy)));
        }
        return;
      case "prompt_started":
        if (this.mode === "listen") this.face.speak(message.text.length / LETTERS_A_SECOND);
        return;
      case "dialog_ended":
        this.#voices.clear();
    }
  }

  /** Show a behaviour, and rest after `seconds`. */
  perform(name, seconds = BEHAVIOURS[name].hold) {
    const { doing, pose, swing } = BEHAVIOURS[name];
    this.face.pose(pose, swing);
    this.caption.textContent = doing;
    this.caption.dataset.behaviour = name;
    clearTimeout(this.#timer);
    if (seconds)
      this.#timer = setTimeout(() => this.perform(this.#voices.size ? "attend" : "rest"), 1000 * seconds);
  }

  #act({ state, label, confidence }) {
    if (state === "withdrawn") return;
    const name = behaviourFor(label, this.mode === "mirror" ? "mirror" : state, this.changes);
    if (state === "partial") return this.#afterReacting(confidence >= SURE ? name : "attend");
    this.#reactedAt = performance.now();
    this.perform(name);
  }

  /** Plain attention neither cuts a reaction short nor ends the wait for somebody who has the floor. */
  #afterReacting(name) {
    const busy = performance.now() - this.#reactedAt < 900 || this.caption.dataset.behaviour === "wait";
    if (name !== "attend" || !busy) this.perform(name, 3);
  }
}
