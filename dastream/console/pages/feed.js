// The public MQTT messages of one site, relayed over a WebSocket that reconnects by itself.

const SILENCE_MS = 8000; // the relay sends something every two seconds
const MAX_STANDING = 4096;

// Anybody may write anything on the control topic, and the pages need only its prompts.
const isPrompt = ({ type, text }) => type === "prompt_started" && typeof text === "string" && text !== "";

/** Fires `message` with `{site, kind, payload, at, history}`, `site` on a switch, and `change` after either. */
export class Feed extends EventTarget {
  site = null;
  /** "connecting", "live" or "no broker". */
  state = "connecting";
  /** The newest status, reservation and demo message of every site, by topic. */
  standing = new Map();
  #socket;
  #after = 0;
  #delay = 250;
  #timer;

  on(type, listener) {
    this.addEventListener(type, (event) => listener(event.detail));
  }

  /** The sites that have a standing message of this kind. */
  sites(kind) {
    const found = [...this.standing.keys()].map((topic) => topic.split("/"));
    return found
      .filter((levels) => levels[1] === kind && levels.length === 2)
      .map(([site]) => site)
      .sort();
  }

  /** This site's newest message of a standing kind. */
  get(kind) {
    return this.standing.get(`${this.site}/${kind}`);
  }

  watch(site) {
    this.site = site;
    this.#after = 0;
    this.#connect();
    this.#fire("site", site);
  }

  /** Publish below the site's topic, and say whether it could be sent. */
  publish(topic, payload, site = this.site) {
    const ready = this.state === "live" && site !== null;
    if (ready) this.#socket.send(JSON.stringify({ topic: `${site}/${topic}`, payload }));
    return ready;
  }

  #connect() {
    this.#drop();
    const query = new URLSearchParams({ site: this.site ?? "", after: this.#after });
    this.#socket = new WebSocket(new URL(`feed?${query}`, location.href.replace(/^http/, "ws")));
    this.#socket.onmessage = (event) => this.#receive(JSON.parse(event.data));
    this.#socket.onclose = () => this.#retry();
    this.#later(() => this.#retry(), SILENCE_MS);
  }

  #drop() {
    if (this.#socket) Object.assign(this.#socket, { onmessage: null, onclose: null }).close();
    this.state = "connecting";
  }

  #retry() {
    this.#drop();
    this.#later(() => this.#connect(), this.#delay);
    this.#delay = Math.min(2 * this.#delay, 4000);
    this.#fire("change");
  }

  #later(action, delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, delay);
  }

  #receive({ history, broker, frames }) {
    this.#later(() => this.#retry(), SILENCE_MS);
    this.#delay = 250;
    this.state = broker ? "live" : "no broker";
    if (history) this.standing.clear();
    for (const { topic, at, payload } of frames) {
      const [site, kind] = topic.split("/");
      this.#after = Math.max(this.#after, at);
      if (site === "_worker" || ["status", "reservation", "demo"].includes(kind)) {
        this.standing.delete(topic);
        if (payload && this.standing.size < MAX_STANDING) this.standing.set(topic, payload);
      } else if (payload && (kind !== "control" || isPrompt(payload))) {
        this.#fire("message", { site, kind, payload, at, history });
      }
    }
    this.#fire("change");
  }

  #fire(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }
}
