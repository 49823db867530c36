// The timeline: a lane for each speaker, with the acts above their contours.

import { loudness, paint } from "./contour.js";
import { arrowKeys, calm, eachFrame, make, mirror } from "./dom.js";
import { showAct } from "./labels.js";
import { nameOf } from "./site.js";

const MARGIN = 0.6; // seconds shown before the first entry
const GAP = 5; // px between acts

export class Timeline {
  /** Whether the view moves on with the newest speech. */
  following = false;
  /** The time of the left end. */
  begin = 0;
  #site;
  #entries = [];
  #right = 0;
  #repaint = eachFrame(() => this.#paint());

  /** It shows at most `span` seconds, and names each second with `clock(time)`. */
  constructor(element, { span, clock, onChoose }) {
    Object.assign(this, { span, clock, onChoose });
    this.scale = element.clientWidth < 600 ? 115 : 144; // px a second: about as fast as words are written
    this.ruler = make("div.ruler", { ariaHidden: true });
    this.lanes = make("div.lanes");
    this.track = make("div.track", {}, this.ruler, this.lanes);
    this.scroller = make("div.scroller", { tabIndex: 0, role: "group", ariaLabel: "Timeline" }, this.track);
    element.append(this.scroller);
    arrowKeys(this.scroller);
    this.scroller.addEventListener("scroll", this.#repaint);
    new ResizeObserver(() => {
      this.scroller.style.setProperty("--view", `${this.scroller.clientWidth}px`);
      this.#repaint();
    }).observe(this.scroller);
  }

  x(time) {
    return (time - this.begin) * this.scale;
  }

  show(site, chosen) {
    this.#site = site;
    this.#entries = site.inOrder().filter((entry) => entry.speaker && entry.to >= site.latest - this.span);
    const begin = Math.floor(
      Math.min(site.start ?? site.latest, this.#entries[0]?.from ?? Infinity) - MARGIN,
    );
    if (begin < this.begin || begin > this.begin + 10) {
      if (site.latest) this.scroller.scrollLeft -= this.x(begin);
      this.begin = begin;
    }
    mirror(this.lanes, [...site.lanes.values()], makeLane, () => {});
    this.#right = this.x(site.latest);
    for (const row of this.lanes.children) {
      row.entries = this.#entries.filter((entry) => entry.speaker === row.key);
      row.classList.toggle("voiced", row.item.contours.length > 0);
      mirror(row.acts, row.entries, (entry) => this.#makeEntry(entry), showEntry);
      this.#place([...row.acts.children], chosen);
    }
    this.track.style.width = `${this.#right + 48}px`;
    this.#repaint();
  }

  /** Scroll so that a time is in view. */
  reveal(time) {
    const { scrollLeft, clientWidth } = this.scroller;
    const offset = this.x(time) - scrollLeft;
    if (offset < 0 || offset > 0.8 * clientWidth) this.scroller.scrollLeft = this.x(time) - 0.2 * clientWidth;
  }

  #makeEntry({ kind, key }) {
    if (kind === "prompt") return make("div.prompt");
    return make("button.act", { type: "button", tabIndex: -1, onclick: () => this.onChoose(key) });
  }

  /** Put each box at its time, or after its neighbour where the words need more room than they took time. */
  #place(boxes, chosen) {
    for (const box of boxes) box.style.minWidth = `${(box.item.to - box.item.from) * this.scale}px`;
    const widths = boxes.map((box) => box.offsetWidth);
    let edge = 0;
    boxes.forEach((box, index) => {
      const left = Math.max(this.x(box.item.from), edge);
      box.style.left = `${left}px`;
      if (box.item.kind === "act") box.ariaPressed = box.key === chosen;
      edge = left + widths[index] + GAP;
    });
    this.#right = Math.max(this.#right, edge);
  }

  #paint() {
    if (!this.#site) return;
    const { scroller, scale } = this;
    const behind = scroller.scrollWidth - scroller.clientWidth - scroller.scrollLeft;
    if (this.following && behind > 1) {
      scroller.scrollLeft += calm.matches || behind > 2000 ? behind : Math.max(1, 0.07 * behind);
    }
    const view = { from: this.begin + scroller.scrollLeft / scale, scale, latest: this.#site.latest };
    const count = view.latest ? Math.ceil(scroller.clientWidth / scale) + 1 : 0;
    const ticks = Array.from({ length: count }, (_, index) => ({ key: Math.floor(view.from) + index }));
    mirror(
      this.ruler,
      ticks,
      ({ key }) => make("span", {}, this.clock(key)),
      (tick, { key }) => (tick.style.left = `${this.x(key)}px`),
    );
    for (const row of this.lanes.children) {
      const lane = row.item;
      if (lane.contours.length) paint(row.canvas, lane, row.entries, view);
      row.meter.value = performance.now() - lane.heardAt < 1500 ? loudness(lane.level) : 0;
      row.pitch.textContent = lane.voiced ? `around ${Math.round(2 ** lane.octave / 5) * 5} Hz` : "";
    }
  }
}

function makeLane({ key }) {
  const parts = {
    meter: make("meter", { ariaLabel: `Microphone level of ${key}` }),
    pitch: make("small"),
    acts: make("div.acts"),
    canvas: make("canvas", { role: "img", ariaLabel: `Pitch, energy and speech marks of ${key}` }),
  };
  const title = make("div.who", {}, make("b", {}, nameOf(key)), parts.meter, parts.pitch);
  return Object.assign(make("div.lane", {}, title, parts.acts, parts.canvas), parts);
}

function showEntry(element, entry) {
  if (entry.kind === "act") showAct(element, entry);
  else element.textContent = element.title = entry.message.text;
}
