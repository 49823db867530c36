// Building the page. Strings only ever become text nodes, so no transcript can become markup.

export const byId = (id) => document.getElementById(id);

export const calm = matchMedia("(prefers-reduced-motion: reduce)");

/** An element such as `make("p.note", {hidden: true}, "text")`. Null and false children are left out. */
export function make(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  fill(element, ...children);
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.filter(Boolean));
}

/** Give a select its `[value, text]` options. Unchanged ones are left alone, so an open menu stays open. */
export function offer(select, options, value = select.value) {
  const signature = JSON.stringify(options);
  if (select.offered !== signature) fill(select, ...options.map(([value, text]) => new Option(text, value)));
  select.offered = signature;
  if (options.some(([each]) => each === value)) select.value = value;
}

/** Keep one child of `parent` for each item, by `item.key`, so that focus and transitions survive. */
export function mirror(parent, items, create, update) {
  const keys = new Set(items.map((item) => item.key));
  const known = new Map();
  for (const child of [...parent.children]) {
    if (keys.has(child.key)) known.set(child.key, child);
    else child.remove();
  }
  let next = parent.firstElementChild;
  for (const item of items) {
    const child = known.get(item.key) ?? Object.assign(create(item), { key: item.key });
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
    if (child.item !== item) update(child, (child.item = item));
  }
}

/** A function that calls `draw` before the next frame, once however often it was asked. */
export function eachFrame(draw) {
  let asked = false;
  return () => {
    if (asked) return;
    asked = true;
    requestAnimationFrame((time) => {
      asked = false;
      draw(time);
    });
  };
}

/** Make the arrow keys move through the buttons of a list, which then takes a single Tab stop. */
export function arrowKeys(list) {
  const steps = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 };
  list.addEventListener("keydown", (event) => {
    const buttons = [...list.querySelectorAll("button")];
    if (!steps[event.key] || !buttons.length) return;
    const at = buttons.indexOf(event.target);
    const next = at < 0 ? buttons.at(-1) : buttons[at + steps[event.key]];
    event.preventDefault();
    next?.focus();
    next?.click();
  });
}

export const percent = (share) => `${Math.round(100 * share)}%`;
