// How an item looks: a picture, a text, a table's row, or only its id.

import { get } from "./api.js";
import { button, fill, h, modal, named } from "./dom.js";
import { keyOf } from "./keys.js";
import { examplesOf, NO_CLASS } from "./project.js";

/** The element's data-state is "loading", "ready" or "failed". It sends "settled" when loading ends. */
export function showItem(item, { large = false, lazy = false } = {}) {
  if (item.image) return picture(large ? `${item.image}?large` : (item.tile ?? item.image), lazy);
  const ready = { "data-state": "ready" };
  const more = item.cut && h("p.soft", "… Look closer to read the rest.");
  if (item.cells) {
    const cells = item.cells.map(([name, cell], index) => {
      const usual = item.usual && h("dd.usual", "usually ", h("bdi", item.usual[index]));
      return h("div", h("dt", { dir: "auto" }, name), h("dd", { dir: "auto" }, cell), usual);
    });
    return h("div.item.cells", ready, item.id && h("p.id", h("small", "id "), h("bdi", item.id)), h("dl", cells), more);
  }
  if ("text" in item) return h("div.item.text", ready, h("p", { dir: "auto" }, item.text), more);
  return h("div.item.bare", ready, h("small", "id"), h("bdi", item.id));
}

function picture(src, lazy) {
  const frame = h("div.item.picture", { "data-state": "loading" });
  function end(state) {
    frame.dataset.state = state;
    if (state === "failed") fill(frame, h("span", "Image did not load"));
    frame.dispatchEvent(new Event("settled"));
  }
  function onload({ target }) {
    frame.style.setProperty("--natural", `${Math.max(target.naturalWidth, target.naturalHeight)}px`);
    end("ready");
  }
  const attributes = { loading: lazy ? "lazy" : null, src, alt: "", draggable: "false" };
  return fill(frame, h("img", { ...attributes, onload, onerror: () => end("failed") }));
}

/** An answer in words. */
export function wording({ kind, label }, focus) {
  if (kind === "label") return h("span", label === NO_CLASS ? "None of the classes" : named(label));
  if (kind === "yes") return h("span", "Yes, ", named(focus));
  if (kind === "no") return h("span", "Not ", named(focus));
  return h("span", kind === "skip" ? "Skipped" : "Withdrawn");
}

/** A panel of a class's source items. It stays empty if the project has none to show. */
export function showExamples(name) {
  const panel = h("section.examples");
  examplesOf(name).then(({ examples: items, usual }) => {
    if (!items.length) return;
    const shown = items.slice(0, items[0].image ? 9 : 3).map((item) => showItem(item));
    fill(panel, h("h2", usual && "Usual for ", named(name), " in the source"), h(items[0].image ? "div.mosaic" : "div.stack", shown));
  }, console.error);
  return panel;
}

/**
 * The whole item, large. Its id may give its class away, so that takes a click.
 * `choices` are labels by key. Resolves to the key that was chosen, or to null.
 */
export async function lookCloser(questionKey, choices = {}) {
  const { item, id } = await get(`questions/${questionKey}`);
  return modal("closer", (close) => {
    function onkeydown(event) {
      const key = keyOf(event);
      if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
      if (key === "b") brighten();
      if (key !== "z" && !Object.hasOwn(choices, key)) return;
      event.preventDefault();
      close(key === "z" ? null : key);
    }
    const buttons = Object.entries(choices).map(([key, label]) =>
      button("", label, key.toUpperCase(), () => close(key)),
    );
    return h(
      "div",
      { onkeydown },
      Object.assign(showItem(item, { large: true }), { tabIndex: -1, autofocus: true }), // so that arrows scroll it
      h(
        "div.actions",
        id && h("details", h("summary", "Id"), h("bdi", id)),
        buttons,
        button(".quiet", "Close", "Esc", () => close()),
      ),
    );
  });
}

/** Lift the shadows of every picture, or stop doing so. */
export const brighten = () => document.body.classList.toggle("bright");
