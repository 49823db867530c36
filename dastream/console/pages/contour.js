// Paints one speaker's energy, pitch and speech marks for the stretch of time in view.

import { look } from "./labels.js";

const OCTAVES = 2; // the height of the plot
const [QUIET, LOUD] = [-58, -8]; // dB
const MARK = 5; // px

export const loudness = (level) => Math.min(1, Math.max(0, (level - QUIET) / (LOUD - QUIET)));

/** `view` has the time `from` at the canvas's left edge, `scale` in px a second, and the time `latest`. */
export function paint(canvas, lane, acts, view) {
  const [width, height, ratio] = [canvas.clientWidth, canvas.clientHeight, devicePixelRatio];
  Object.assign(canvas, { width: width * ratio, height: height * ratio });
  const pen = canvas.getContext("2d");
  pen.scale(ratio, ratio);
  const x = (time) => (time - view.from) * view.scale;
  const visible = ({ from, to }) => x(to ?? Infinity) >= 0 && x(from) <= width;
  const plot = height - MARK - 3;
  const pieces = lane.contours.filter(visible);
  const band = (from, to, top, tall) => {
    pen.beginPath();
    pen.roundRect(x(from), top, (to - from) * view.scale, tall, 4);
    pen.fill();
  };

  for (const act of acts.filter(visible)) {
    pen.fillStyle = `oklch(0.7 0.15 ${look(act.corrected ?? act.message.label).hue} / 0.14)`;
    band(act.from, act.to, 0, plot);
  }

  pen.fillStyle = "#5d76a8";
  pen.beginPath();
  for (const { from, step, energy } of pieces) {
    energy.forEach((level, index) => {
      const tall = Math.max(1, 0.8 * plot * loudness(level) ** 2);
      pen.rect(x(from + index * step), (plot - tall) / 2, step * view.scale, tall);
    });
  }
  pen.globalAlpha = 0.55;
  pen.fill();
  pen.globalAlpha = 1;

  Object.assign(pen, { strokeStyle: "#ffd37a", lineWidth: 2.25, lineJoin: "round", lineCap: "round" });
  pen.beginPath();
  let last = null;
  for (const { from, step, pitch } of pieces) {
    pitch.forEach((hertz, index) => {
      const point = hertz && [
        x(from + index * step),
        plot * (0.55 - (Math.log2(hertz) - lane.octave) / OCTAVES),
      ];
      // A leap is the tracker changing its mind, not the voice gliding.
      const joined = point && last && Math.hypot(point[0] - last[0], point[1] - last[1]) < plot / 6;
      if (point) joined ? pen.lineTo(...point) : pen.moveTo(...point);
      last = point;
    });
  }
  pen.stroke();

  pen.fillStyle = "#55d6be";
  for (const { from, to } of lane.speech.filter(visible))
    band(from, to ?? view.latest, height - MARK, MARK - 1);
}
