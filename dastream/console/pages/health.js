// The site's health in one line. Each item has a sign as well as a colour.

import { fill, make } from "./dom.js";

export function showHealth(list, feed) {
  const items = describe(feed);
  const signature = JSON.stringify(items);
  if (list.shown === signature) return;
  list.shown = signature;
  fill(list, ...items.map(([state, name, text]) => make(`li.${state}`, {}, `${name} `, make("b", {}, text))));
}

function describe(feed) {
  const status = feed.get("status");
  if (feed.state !== "live")
    return [["bad", "Connection", `${feed.state === "no broker" ? "no broker" : "lost"}, retrying`]];
  if (!status) return [["idle", "Tagger", "no status from this site yet"]];
  const worker = feed.standing.get(`_worker/${status.worker}/status`);
  if (status.state === "stopped" || worker?.online === false)
    return [["bad", "Tagger", `${status.worker} is offline`]];

  const { microphones } = status.health;
  const items = [["ok", "Model", status.model]];
  const demo = feed.get("demo");
  if (demo)
    return [
      ...items,
      [demo.playing ? "ok" : "idle", "Synthetic speech", demo.playing ? "playing" : "not playing"],
    ];
  const working = Object.values(microphones).filter((microphone) => microphone.state === "ok").length;
  items.push(
    working ? ["ok", "Microphones", `${working} working`] : ["idle", "Microphones", "none: words only"],
  );
  if (status.recording === "on") items.push(["ok", "Recording", "on"]);
  if (status.rejected) items.push(["bad", "Rejected messages", String(status.rejected)]);
  return [...items, ...status.problems.map((problem) => ["bad", "Problem:", problem])];
}
