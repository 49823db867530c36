// What is known of one site, built from its public messages. Times are Unix seconds on the tagger's clock.

const KIOSK = "#kiosk"; // no speaker's name has a #
const MAX_LANES = 17;

const seconds = (time) => Date.parse(time) / 1000;

export const nameOf = (speaker) => (speaker === KIOSK ? "kiosk" : speaker);

export class Site {
  /** Acts, the kiosk's prompts and the starts of dialogs: `{key, kind, speaker, from, to, message}`. */
  entries = new Map();
  /** For each speaker: `contours`, `speech` as `{from, to}`, and the newest `level` in dB. */
  lanes = new Map();
  /** The newest moment at which anybody spoke. */
  latest = 0;
  #origins = new Map();

  /** It keeps the newest `limit` entries, and ten times as many pieces of each contour. */
  constructor(limit = 300) {
    this.limit = limit;
  }

  /** Take one message. Control messages carry no time, so `at` says when it came. */
  hear(message, at) {
    switch (message.type) {
      case "act":
        return this.#act(message);
      case "contour":
        return this.#contour(message);
      case "speech_started":
      case "speech_stopped":
        return this.#speech(message);
      case "dialog_started": {
        const from = seconds(message.origin);
        this.#keep(this.#origins, message.dialog, from);
        return this.#enter({ key: `dialog ${message.dialog}`, kind: "dialog", from, to: from, message });
      }
      case "prompt_started":
        this.#lane(KIOSK);
        return this.#enter({
          key: `prompt ${at}`,
          kind: "prompt",
          speaker: KIOSK,
          from: at,
          to: at,
          message,
        });
      case "correction":
        return this.#correction(message);
    }
  }

  /** The entries in the order in which they began. */
  inOrder() {
    return [...this.entries.values()].sort((a, b) => a.from - b.from);
  }

  #act(act) {
    const key = `act ${act.id}`;
    if (this.entries.get(key)?.message.revision >= act.revision) return;
    if (act.state === "withdrawn") return void this.entries.delete(key);
    this.#lane(act.speaker);
    const to = this.#place(act, act.end);
    const from = act.start === null ? (this.entries.get(key)?.from ?? to) : this.#place(act, act.start);
    this.#enter({ key, kind: "act", speaker: act.speaker, from, to, message: act });
  }

  #contour(contour) {
    const lane = this.#lane(contour.speaker);
    const length = contour.step * contour.energy.length;
    let to = this.#place(contour, contour.start === null ? null : contour.start + length);
    const onward = lane.contours.at(-1)?.to + length;
    if (contour.start === null && Math.abs(to - onward) < 0.3) to = onward; // outside a dialog, times are loose
    // A dialog that opens on words sends their contour again, now with exact times.
    while (lane.contours.at(-1)?.to > to - length + 0.05) lane.contours.pop();
    this.#append(lane.contours, { ...contour, from: to - length, to }, 10 * this.limit);
    lane.level = Math.max(...contour.energy);
    lane.heardAt = performance.now();
    for (const pitch of contour.pitch) {
      if (pitch) lane.octave += (Math.log2(pitch) - lane.octave) / Math.min(++lane.voiced, 3000);
    }
    if (lane.speech.at(-1)?.to === null) this.latest = Math.max(this.latest, to);
  }

  #speech(mark) {
    const { speech } = this.#lane(mark.speaker);
    const at = this.#place(mark, mark.at);
    if (speech.at(-1)?.to === null) speech.at(-1).to = at;
    if (mark.type === "speech_started") this.#append(speech, { from: at, to: null }, this.limit);
    this.latest = Math.max(this.latest, at);
  }

  #correction(correction) {
    const entry = this.entries.get(`act ${correction.act}`);
    if (!entry) return;
    const corrected = correction.state === "refused" ? entry.corrected : correction.label;
    this.entries.set(entry.key, { ...entry, corrected, correction });
  }

  /** The time of `offset` seconds into a message's dialog. A dialog joined late gets a guessed start. */
  #place({ dialog, time }, offset) {
    if (offset === null) return seconds(time);
    if (!this.#origins.has(dialog)) this.#keep(this.#origins, dialog, seconds(time) - offset);
    return this.#origins.get(dialog) + offset;
  }

  #lane(speaker) {
    const fresh = { key: speaker, contours: [], speech: [], octave: 0, voiced: 0, level: null, heardAt: 0 };
    if (!this.lanes.has(speaker)) this.#keep(this.lanes, speaker, fresh, MAX_LANES);
    return this.lanes.get(speaker);
  }

  #enter(entry) {
    this.#keep(this.entries, entry.key, entry);
    this.latest = Math.max(this.latest, entry.to);
  }

  #keep(map, key, value, limit = this.limit) {
    map.set(key, value);
    if (map.size > limit) map.delete(map.keys().next().value);
  }

  #append(list, value, limit) {
    if (list.push(value) > limit) list.shift();
  }
}
