// The drawing in face.svg as a puppet: it eases towards a pose, blinks, and moves its mouth.

import { calm, eachFrame } from "./dom.js";

/** Most run from -1 to 1. `roll` is in degrees; `knit` is positive for a frown and negative for worry. */
const REST = {
  lean: 0,
  roll: 0,
  pitch: 0,
  yaw: 0,
  brows: 0,
  knit: 0,
  skew: 0,
  eyes: 1,
  gazeX: 0,
  gazeY: 0,
  smile: 0.55,
  jaw: 0,
};
const EASE_MS = 90;
const SWING_MS = 1000;
const BLINK_MS = 170;

const source = await (await fetch(new URL("face.svg", import.meta.url))).text();

export class Face {
  #now = { ...REST };
  #target = REST;
  #swing = { axis: "pitch", at: -Infinity };
  #speech = { until: 0, strength: 0 };
  #blinkAt = -Infinity;
  #drawnAt = 0;
  #animate = eachFrame((time) => this.#step(time));

  constructor(element) {
    this.svg = new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
    element.prepend(this.svg);
    this.#blink();
  }

  /** Move to a pose, and rock the head twice along `axis` if there is one. */
  pose(pose, axis) {
    this.#target = { ...REST, ...pose };
    if (axis && performance.now() - this.#swing.at > SWING_MS) this.#swing = { axis, at: performance.now() };
    this.#animate();
  }

  speak(seconds, strength = 0.8) {
    this.#speech = { until: performance.now() + 1000 * seconds, strength };
    this.#animate();
  }

  #blink() {
    this.#blinkAt = performance.now();
    this.#animate();
    setTimeout(() => this.#blink(), 2500 + 3500 * Math.random());
  }

  /** One frame. It asks for the next only while something moves, so a resting face costs nothing. */
  #step(time) {
    const target = { ...this.#target };
    const lively = !calm.matches;
    const speaking = lively && time < this.#speech.until;
    if (speaking)
      target.jaw = this.#speech.strength * Math.abs(Math.sin(time / 75) + 0.5 * Math.sin(time / 170));
    const share = lively ? 1 - Math.exp(-Math.min(time - this.#drawnAt, 50) / EASE_MS) : 1;
    this.#drawnAt = time;
    for (const name in REST) this.#now[name] += share * (target[name] - this.#now[name]);

    const shown = { ...this.#now };
    const swing = (time - this.#swing.at) / SWING_MS;
    const blink = (time - this.#blinkAt) / BLINK_MS;
    if (lively && swing < 1) {
      const wave =
        this.#swing.axis === "pitch"
          ? 1.5 * Math.sin(2 * Math.PI * swing) ** 2
          : 1.6 * Math.sin(4 * Math.PI * swing);
      shown[this.#swing.axis] += wave * (1 - 0.6 * swing);
    }
    if (lively && blink < 1) shown.eyes *= Math.min(1, Math.abs(1 - 2 * blink));
    this.#draw(shown);
    const settled = Object.keys(REST).every((name) => Math.abs(target[name] - this.#now[name]) < 0.005);
    if (lively && (!settled || speaking || swing < 1 || blink < 1)) this.#animate();
  }

  #draw({ lean, roll, pitch, yaw, brows, knit, skew, eyes, gazeX, gazeY, smile, jaw }) {
    const set = (part, attribute, value) =>
      this.svg.querySelector(`#face-${part}`).setAttribute(attribute, value);
    // Nearer layers move further, which makes the flat drawing turn.
    const depth = (amount) => `translate(${yaw * amount} ${pitch * amount * 0.8})`;
    const head = `rotate(${roll} 200 280) translate(${200 + 3 * yaw} ${280 + 4 * pitch + 3 * lean}) scale(${1 + 0.025 * lean}) translate(-200 -280)`;
    set("back", "transform", `${head} ${depth(-2)}`);
    set("head", "transform", head);
    set("fringe", "transform", depth(5));
    set("features", "transform", depth(8));
    set("nose", "transform", depth(3));
    set("cheeks", "opacity", 0.55 + 0.45 * Math.max(0, smile));

    for (const [name, side] of [
      ["left", -1],
      ["right", 1],
    ]) {
      const x = (offset) => 200 + side * offset;
      const lift = 11 * brows + 7 * skew * side;
      const [inner, outer] = [160 - 0.9 * lift + 6 * knit, 162 - 0.7 * lift - 2 * knit];
      const arch = 150 - 1.25 * lift - 4.5 * Math.min(0, knit);
      const start = x(15 - 2 * Math.abs(knit));
      set(
        `${name}-brow`,
        "d",
        `M${start} ${inner} Q${x(38)} ${arch} ${x(55)} ${outer} Q${x(38)} ${arch + 4} ${start} ${inner + 2}Z`,
      );

      const open = eyes * (1 + 0.12 * skew * side);
      const [top, bottom] = [193 - 24 * open, 194 + open * (4 - 4 * Math.max(0, smile))];
      const lid = `M${x(17)} 189 C${x(20)} ${top} ${x(45)} ${top - 1} ${x(51)} 186`;
      set(`${name}-eye`, "d", `${lid} C${x(45)} ${bottom} ${x(26)} ${bottom} ${x(17)} 189Z`);
      set(`${name}-lash`, "d", `${lid} l${2.5 * side} -1`);
      // The eyes stay on the visitor while the head moves.
      set(
        `${name}-iris`,
        "transform",
        `translate(${x(33) + 5 * gazeX - 2 * yaw} ${184 + 4 * gazeY - 1.5 * pitch})`,
      );
    }

    const half = 20 + 7 * smile - 3 * jaw;
    const [left, right] = [244 - 8 * smile + 2 * skew, 244 - 8 * smile - 2 * skew];
    const upper = 245 + 7 * smile - 5 * jaw;
    const lower = upper + 27 * jaw;
    const lips = (over, under) =>
      `M${200 - half} ${left} C189 ${upper - over} 211 ${upper - over} ${200 + half} ${right} C215 ${lower + under} 185 ${lower + under} ${200 - half} ${left}Z`;
    set("lips", "d", lips(6, 9));
    set("mouth", "d", lips(0, 0));
    set("teeth", "y", upper - 14 - 2 * smile);
    set("tongue", "cy", lower + 2);
  }
}
