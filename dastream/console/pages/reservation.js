// The reservation's page. It only shows: the dialog is the program `dastream reservation`.

import { Director } from "./director.js";
import { byId, eachFrame, fill, make, mirror } from "./dom.js";
import { Face } from "./face.js";
import { connectTextBox, openShell } from "./shell.js";
import { Site } from "./site.js";
import { connectSound } from "./sound.js";
import { showTranscript } from "./transcript.js";

const SUGGESTIONS = {
  destination: ["I'd like a ticket to Brno", "Is there a train to Berlin", "Um, so"],
  day: ["Tomorrow please", "How much is it", "Sorry, what"],
  time: ["In the morning", "The last train", "Is it direct"],
  confirm: ["Yes please", "I see", "Yes, but on Friday", "No"],
  booked: ["Thank you", "Goodbye"],
};

const feed = openShell("Reservation", (feed) => feed.sites("reservation"));
const director = new Director(new Face(byId("face")), byId("doing"));
let site = new Site(60);
let shown;

const draw = eachFrame(() => {
  const state = feed.get("reservation");
  const entries = site.inOrder().filter((entry) => entry.kind !== "dialog");
  showTranscript(byId("transcript"), entries, { notes: state?.notes });
  byId("absent").hidden = Boolean(state) || feed.state !== "live";
  byId("ticket").hidden = !state;
  if (state !== shown) showState((shown = state));
});

function showState(state) {
  const saying = state?.saying ?? "";
  if (byId("saying").textContent !== saying) fill(byId("saying"), saying);
  byId("holding").hidden = !state?.holding;
  const texts = (SUGGESTIONS[state?.stage] ?? []).map((key) => ({ key }));
  mirror(
    byId("suggestions"),
    texts,
    ({ key }) => make("button.quiet", { onclick: () => say(key) }, key),
    () => {},
  );
  if (!state) return;
  byId("ticket").dataset.stage = state.stage;
  for (const field of byId("ticket").querySelectorAll("[data-field]"))
    fill(field, String(state[field.dataset.field] ?? ""));
  const stamps = { confirm: "Waiting for a yes", booked: `✓ Booked · ${state.reference}` };
  fill(byId("stamp"), stamps[state.stage] ?? "Not booked");
}

function say(text) {
  byId("sentence").value = text;
  byId("sentence").form.requestSubmit();
}

feed.on("site", () => (site = new Site(60)));
feed.on("message", ({ payload, at, history }) => {
  site.hear(payload, at);
  if (payload.type === "dialog_ended") site = new Site(60); // the next visitor must not read it
  if (!history) director.hear(payload);
});
feed.on("change", draw);
byId("restart").onclick = () => feed.publish("control", { type: "start_dialog" });
connectTextBox(feed, () => shown?.speaker ?? "visitor");
connectSound(feed);
