// What the live pages share: the header with its site switch and connection light, and the text box.

import { byId, make, offer } from "./dom.js";
import { Feed } from "./feed.js";

const PAGES = [
  ["./", "Console"],
  ["head", "Talking head"],
  ["reservation", "Reservation"],
];
const STATES = { live: "Live", connecting: "Connecting…", "no broker": "No broker" };

/** Build the header and connect. Unless the address names a site, take the first that `preferred(feed)` lists. */
export function openShell(title, preferred) {
  const feed = new Feed();
  const links = PAGES.map(([href, name]) =>
    make("a", { href, ariaCurrent: name === title ? "page" : null }, name),
  );
  const sites = make("select", { id: "site", onchange: () => choose(sites.value) });
  const light = make("span.light", { id: "connection", role: "status" });
  byId("top").append(
    make("nav", {}, ...links),
    make("label.site", {}, make("span", {}, "Site"), sites),
    light,
  );

  function choose(site) {
    const address = new URL(location);
    address.searchParams.set("site", site);
    history.replaceState(null, "", address);
    for (const link of links.slice(0, 2)) link.search = new URLSearchParams({ site });
    feed.watch(site);
  }

  feed.on("change", () => {
    const running = feed
      .sites("status")
      .filter((site) => feed.standing.get(`${site}/status`).state !== "stopped");
    const known = [...new Set([preferred(feed), running, feed.sites("status"), feed.site ?? []].flat())];
    if (feed.site === null && known.length) feed.watch(known[0]);
    offer(
      sites,
      known.sort().map((site) => [site, site]),
      feed.site,
    );
    if (light.dataset.state !== feed.state) light.textContent = STATES[feed.state];
    light.dataset.state = feed.state;
  });
  const named = new URLSearchParams(location.search).get("site");
  queueMicrotask(() => (named ? choose(named) : feed.watch(null))); // once the page has added its listeners
  return feed;
}

/** Publish what is typed into the page's text box as a final transcript. */
export function connectTextBox(feed, speaker = () => "visitor") {
  const box = byId("sentence");
  box.form.onsubmit = (event) => {
    event.preventDefault();
    const text = box.value.trim();
    if (!text) return;
    const sent = feed.publish(`transcript/${speaker()}`, { text, final: true, typed: true });
    if (sent) box.value = "";
    byId("hint").textContent = sent ? "" : "Not connected, so nothing was sent.";
  };
}
