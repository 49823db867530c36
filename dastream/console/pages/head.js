// The talking head's page. Its settings live in its address, which a kiosk can bookmark.

import { BEHAVIOURS, COLUMNS, TABLE, behaviourFor } from "./behaviours.js";
import { showCaptions } from "./captions.js";
import { Director } from "./director.js";
import { byId, eachFrame, make, mirror, offer } from "./dom.js";
import { Face } from "./face.js";
import { badge, look } from "./labels.js";
import { connectTextBox, openShell } from "./shell.js";
import { Site } from "./site.js";
import { connectSound } from "./sound.js";

const feed = openShell("Talking head", (feed) => feed.sites("demo"));
const director = new Director(new Face(byId("face")), byId("doing"));
const CHOICES = Object.keys(BEHAVIOURS).map((name) => [name, name.replaceAll("_", " ")]);
let site = new Site(20);

const draw = eachFrame(() => {
  const settings = (director.changes = new URLSearchParams(location.search));
  director.mode = settings.get("mode") === "mirror" ? "mirror" : "listen";
  director.speaker = settings.get("speaker") ?? "";
  document.body.dataset.mode = director.mode;
  document.body.classList.toggle("kiosk", settings.has("kiosk"));
  byId(director.mode).checked = true;

  const acts = site.inOrder().filter((entry) => entry.kind === "act");
  const speakers = new Set(["", director.speaker, ...acts.map((act) => act.speaker)]);
  offer(
    byId("speaker"),
    [...speakers].sort().map((name) => [name, name || "everybody"]),
    director.speaker,
  );
  showCaptions(
    byId("captions"),
    acts.filter((act) => [act.speaker, ""].includes(director.speaker)),
  );
  const labels = feed.get("status")?.labels ?? Object.keys(TABLE);
  mirror(
    byId("table"),
    labels.map((key) => ({ key })),
    makeRow,
    () => {},
  );
});

function remember(change) {
  const address = new URL(location);
  change(address.searchParams);
  history.replaceState(null, "", address);
  draw();
}

function makeRow({ key: label }) {
  const cells = COLUMNS.map((column) => {
    const select = make("select", { ariaLabel: `${look(label).name}, ${column}` });
    offer(select, CHOICES, behaviourFor(label, column, director.changes));
    select.onchange = () => {
      remember((settings) => settings.set(`${label}.${column}`, select.value));
      director.perform(select.value);
    };
    return make(`td.${column}`, {}, select);
  });
  return make("tr", {}, make("th", { scope: "row" }, badge(label)), ...cells);
}

for (const mode of ["listen", "mirror"])
  byId(mode).onchange = () => remember((settings) => settings.set("mode", mode));
byId("speaker").onchange = ({ target }) => remember((settings) => settings.set("speaker", target.value));
byId("reset").onclick = () => {
  byId("table").replaceChildren();
  remember((settings) => [...settings.keys()].forEach((key) => key.includes(".") && settings.delete(key)));
};
feed.on("site", () => (site = new Site(20)));
feed.on("message", ({ payload, at, history }) => {
  site.hear(payload, at);
  if (payload.type === "dialog_ended") site = new Site(20); // the next visitor must not read it
  if (!history) director.hear(payload);
});
feed.on("change", draw);
connectTextBox(feed, () => director.speaker || "visitor");
connectSound(feed);
