// What the head does. Edit this table, or change it on the page, which keeps the changes in its address.

export const COLUMNS = ["partial", "final", "mirror"];

/** For each label: the listener while the act is spoken, the listener once it is final, and the mirror. */
// prettier-ignore
export const TABLE = {
  statement:       { partial: "attend",      final: "nod",         mirror: "attend" },
  order:           { partial: "attend",      final: "nod",         mirror: "insist" },
  yes_no_question: { partial: "raise_brows", final: "raise_brows", mirror: "raise_brows" },
  other_question:  { partial: "raise_brows", final: "think",       mirror: "raise_brows" },
  question:        { partial: "raise_brows", final: "think",       mirror: "raise_brows" },
  yes:             { partial: "attend",      final: "smile",       mirror: "nod" },
  no:              { partial: "attend",      final: "concern",     mirror: "shake" },
  backchannel:     { partial: "attend",      final: "attend",      mirror: "nod" },
  floor:           { partial: "wait",        final: "wait",        mirror: "think" },
  disruption:      { partial: "attend",      final: "puzzle",      mirror: "puzzle" },
  repeat_request:  { partial: "raise_brows", final: "concern",     mirror: "puzzle" },
  greeting:        { partial: "smile",       final: "smile",       mirror: "smile" },
  thanks:          { partial: "smile",       final: "smile",       mirror: "smile" },
  goodbye:         { partial: "smile",       final: "smile",       mirror: "smile" },
};

/**
 * Each behaviour's words, its pose (see face.js), and the seconds it is held after a final act.
 * `swing` rocks the head along one axis.
 */
// prettier-ignore
export const BEHAVIOURS = {
  rest:        { doing: "Resting", pose: {} },
  attend:      { doing: "Listening", hold: 2, pose: { lean: 1, brows: 0.2, eyes: 1.03, smile: 0.45 } },
  raise_brows: { doing: "Raising its brows", hold: 2, pose: { lean: 1, brows: 1, eyes: 1.12, roll: -4, smile: 0.35 } },
  nod:         { doing: "Nodding", hold: 1.4, swing: "pitch", pose: { lean: 0.6, eyes: 0.9, smile: 0.6 } },
  shake:       { doing: "Shaking its head", hold: 1.4, swing: "yaw", pose: { knit: 0.5, eyes: 0.9, smile: -0.3 } },
  wait:        { doing: "Waiting", hold: 5, pose: { lean: 0.7, roll: 5, brows: 0.35, eyes: 0.92, smile: 0.3 } },
  think:       { doing: "Thinking", hold: 1.8, pose: { gazeX: 0.9, gazeY: -0.8, yaw: 0.4, pitch: -0.3, brows: 0.5, skew: -0.4, smile: 0.05 } },
  puzzle:      { doing: "Puzzled", hold: 2.5, pose: { roll: -9, skew: 1, knit: 0.5, eyes: 0.88, smile: -0.3, yaw: -0.25 } },
  smile:       { doing: "Smiling", hold: 2, pose: { smile: 1, jaw: 0.42, eyes: 0.82, brows: 0.4, roll: 2 } },
  concern:     { doing: "Concerned", hold: 2, pose: { knit: -1, smile: -0.3, roll: 4, lean: 0.5 } },
  insist:      { doing: "Insisting", hold: 2, pose: { knit: 0.9, brows: -0.25, pitch: 0.35, lean: 1.3, smile: 0 } },
};

/** The behaviour for a label, after the changes in a query such as `?yes.final=nod`. */
export function behaviourFor(label, column, changes) {
  const changed = changes.get(`${label}.${column}`);
  return Object.hasOwn(BEHAVIOURS, changed) ? changed : (TABLE[label]?.[column] ?? "attend");
}
