// Building elements. Strings only ever become text nodes, so users' text is never read as markup.

/** h("button.primary", { onclick }, "Save"). Children that are null or false are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** A class's name, isolated so that a right-to-left one does not reorder the sentence around it. */
export const named = (name) => h("bdi.name", name);

export const button = (style, label, key, onclick) => h(`button${style}`, { onclick }, label, key && h("kbd", key));

export const hint = (keys, meaning) =>
  h(
    "span.hint",
    keys.map((key) => h("kbd", key)),
    meaning,
  );

export const notes = (texts) => texts.map((text) => h("p.note", text));

export const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;

export function select(label, options, value, onchange) {
  const choices = options.map(([key, text]) => h("option", { value: key, selected: key === value }, text));
  return h("label.field", label, h("select", { onchange: (event) => onchange(event.target.value) }, choices));
}

export function meter(share) {
  const bar = h("span");
  bar.style.width = percent(share, 1);
  return h("span.meter", bar);
}

export const message = (title, ...rest) => h("div.message", h("h1", title), ...rest);

let toastTimer;

/** A passing message. Null takes it away. */
export function toast(text) {
  const element = fill(document.getElementById("toast"), text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(element), 5000);
}

/** Show what build(close) returns in a dialog. Resolves to the value given to close, or to null after Esc. */
export function modal(style, build) {
  return new Promise((resolve) => {
    const dialog = h(`dialog.${style}`, { onclose: () => close() });
    function close(value = null) {
      dialog.close();
      dialog.remove();
      resolve(value);
    }
    document.body.append(fill(dialog, build(close)));
    dialog.showModal();
  });
}
