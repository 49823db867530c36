// The console page.

import { connectCorrection } from "./correction.js";
import { Director } from "./director.js";
import { arrowKeys, byId, eachFrame } from "./dom.js";
import { Face } from "./face.js";
import { showHealth } from "./health.js";
import { showScores } from "./inspector.js";
import { connectTextBox, openShell } from "./shell.js";
import { Site } from "./site.js";
import { connectSound } from "./sound.js";
import { Timeline } from "./timeline.js";
import { revealAct, showTranscript } from "./transcript.js";

const feed = openShell("Console", (feed) => feed.sites("demo"));
const director = new Director(new Face(byId("face")), byId("doing"));
const timeline = new Timeline(byId("timeline"), {
  span: 300,
  clock: (time) => new Date(1000 * time).toLocaleTimeString("en-GB"),
  onChoose: choose,
});
const showCorrection = connectCorrection(feed, (key) => key !== chosen && choose(key));
let site = new Site();
let chosen = null;

const draw = eachFrame(() => {
  const entries = site.inOrder();
  const inspected = site.entries.get(chosen) ?? entries.findLast((entry) => entry.message.state === "final");
  timeline.show(site, inspected?.key);
  showTranscript(byId("transcript"), entries, {
    chosen: inspected?.key,
    onChoose: choose,
    hold: chosen !== null,
  });
  showScores(byId("scores"), inspected);
  showCorrection(inspected);
  showHealth(byId("health"), feed);
  byId("waiting").hidden = site.lanes.size > 0;
  byId("follow").hidden = timeline.following;
});

/** Inspect one act and stop moving on; with null, follow the newest again. */
function choose(key) {
  chosen = key;
  timeline.following = key === null;
  if (site.entries.has(key)) timeline.reveal(site.entries.get(key).from);
  revealAct(byId("transcript"), key);
  draw();
}

function stopFollowing() {
  timeline.following = false;
  draw();
}

feed.on("site", () => {
  site = new Site();
  choose(null);
});
feed.on("message", ({ payload, at, history }) => {
  site.hear(payload, at);
  if (!history) director.hear(payload);
});
feed.on("change", draw);
timeline.scroller.addEventListener("pointerdown", stopFollowing);
timeline.scroller.addEventListener("wheel", (event) => event.deltaX < 0 && stopFollowing(), {
  passive: true,
});
addEventListener("keydown", (event) => event.key === "Escape" && choose(null));
byId("follow").onclick = () => choose(null);
byId("recordings").addEventListener("click", () => choose(null));
byId("sentence").form.addEventListener("submit", () => choose(null));
arrowKeys(byId("transcript"));
connectTextBox(feed);
connectSound(feed);
