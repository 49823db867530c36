// The demo's recordings: buttons that play one through the pipeline, and its sound in step.

import { byId, make, mirror } from "./dom.js";

const DRIFT = 0.25; // seconds out of step that are put up with

/** Fill `#recordings` while the site has any. The first page to open starts one that is marked to `autoplay`. */
export function connectSound(feed) {
  const audio = make("audio", { id: "sound", preload: "auto" });
  const toggle = make("button.quiet", { type: "button", hidden: true });
  const buttons = make("span.row");
  const play = (recording) => feed.publish("demo/play", { recording });
  let wanted = true;
  let started = false;
  let loaded;
  let soughtAt = 0;
  byId("recordings").append(buttons, toggle, audio);

  function follow() {
    const demo = feed.get("demo");
    const playing = feed.state === "live" && demo?.playing;
    byId("recordings").hidden = !demo;
    if (demo?.autoplay && !started) started = play(demo.autoplay);
    mirror(
      buttons,
      Object.entries(demo?.recordings ?? {}).map(([key, title]) => ({ key, title })),
      ({ key, title }) => make("button.quiet.play", { type: "button", onclick: () => play(key) }, title),
      (button) => (button.disabled = Boolean(playing)),
    );
    toggle.hidden = !playing;
    toggle.textContent = wanted ? "Mute" : "Turn sound on";
    toggle.classList.toggle("quiet", wanted);
    if (!playing || !wanted || document.hidden) return audio.pause();
    if (loaded !== playing) return load(playing);
    if (!audio.readyState) return;
    const position = Date.now() / 1000 - demo.started; // the demo runs on this machine, so the clocks agree
    if (position >= audio.duration) return;
    if (
      Math.abs(audio.currentTime - position) > DRIFT &&
      (audio.paused || performance.now() > soughtAt + 3000)
    ) {
      soughtAt = performance.now(); // a slow machine that sought at every chance would stutter
      audio.currentTime = position;
    }
    if (audio.paused) audio.play().catch(refused);
  }

  /** A browser can seek in a whole file that it holds, with no help from the server. */
  async function load(name) {
    loaded = name;
    URL.revokeObjectURL(audio.src);
    audio.removeAttribute("src");
    audio.load();
    audio.src = URL.createObjectURL(await (await fetch(`${name}.mp3`)).blob());
  }

  function refused(error) {
    if (error.name !== "NotAllowedError") return; // browsers want a click before any sound
    wanted = false;
    follow();
  }

  toggle.onclick = () => {
    wanted = !wanted;
    follow();
  };
  buttons.addEventListener("click", () => (wanted = true));
  audio.onloadedmetadata = follow;
  feed.on("change", follow);
  document.addEventListener("visibilitychange", follow);
}
