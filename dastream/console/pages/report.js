// A replayed session's report. The page holds its messages, its explanations and its sound.

import { arrowKeys, byId, eachFrame, fill, make } from "./dom.js";
import { bar, showScores } from "./inspector.js";
import { look, tint } from "./labels.js";
import { Site } from "./site.js";
import { Timeline } from "./timeline.js";
import { revealAct, showTranscript } from "./transcript.js";

const { summary, sites } = JSON.parse(byId("session").textContent);
const audio = byId("sound");
const playhead = make("div.playhead");
const timeline = new Timeline(byId("timeline"), {
  span: Infinity,
  clock(time) {
    const elapsed = time - Math.round(part.start);
    return elapsed < 0 ? "" : `${Math.floor(elapsed / 60)}:${String(elapsed % 60).padStart(2, "0")}`;
  },
  onChoose: choose,
});
let part;
let site;

function open(index) {
  part = sites[index];
  site = Object.assign(new Site(Infinity), { start: part.start });
  for (const [at, message] of part.messages) site.hear(message, at);
  audio.hidden = playhead.hidden = !part.sound;
  if (part.sound) audio.src = `data:audio/mpeg;base64,${part.sound}`;
  byId("waiting").hidden = site.lanes.size > 0;
  choose(site.inOrder().find((entry) => entry.kind === "act")?.key);
}

function choose(key) {
  const entry = site.entries.get(key);
  timeline.show(site, key);
  showTranscript(byId("transcript"), site.inOrder(), { chosen: key, onChoose: choose, hold: true });
  showScores(byId("scores"), entry);
  showFeatures(entry?.message);
  if (!entry) return;
  timeline.reveal(entry.from);
  revealAct(byId("transcript"), key);
  if (part.sound) audio.currentTime = Math.max(0, entry.from - part.start - 0.2);
  movePlayhead();
}

function showFeatures(act) {
  const features = (act && part.features[act.id]) || [];
  const largest = Math.max(1, ...features.map(([, weight]) => Math.abs(weight)));
  const rows = features.map(([name, weight]) => {
    const value = `${weight < 0 ? "−" : "+"}${Math.abs(weight).toFixed(2)}`;
    const cells = [
      make("th", { scope: "row" }, name),
      make("td", {}, value),
      make("td", {}, bar(Math.abs(weight) / largest)),
    ];
    return make(weight < 0 ? "tr.against" : "tr", {}, ...cells);
  });
  byId("reasons").hidden = !rows.length;
  fill(byId("features"), ...rows);
  if (!act) return;
  tint(byId("features"), act.label);
  fill(byId("scale"), `The log odds that each adds to “${look(act.label).name}”.`);
}

const movePlayhead = eachFrame(() => {
  const time = part.start + audio.currentTime;
  playhead.style.left = `${timeline.x(time)}px`;
  if (audio.paused) return;
  timeline.reveal(time);
  movePlayhead();
});

timeline.track.append(playhead);
audio.onplay = audio.onseeked = movePlayhead;
fill(byId("summary"), summary);
fill(byId("site"), ...sites.map(({ name }, index) => new Option(name, index)));
byId("site").onchange = ({ target }) => open(target.value);
arrowKeys(byId("transcript"));
open(0);
