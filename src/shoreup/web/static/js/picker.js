// Choosing a class with one key, or by typing any part of its name.

import { fill, h, modal, named } from "./dom.js";
import { showItem } from "./items.js";
import { isTyping, keyOf } from "./keys.js";
import { addClass, emblemOf, NO_CLASS, project } from "./project.js";

const MOST_LISTED = 100;

export const fold = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[\s_-]+/g, " ")
    .trim()
    .toLowerCase();

/**
 * Exact names first, then those that start so, then those with a word that starts so, then any that hold it.
 * Among equals, the `likely` ones lead.
 */
function matches(typed, likely = []) {
  const sorted = project.classes.toSorted(new Intl.Collator("en", { numeric: true }).compare);
  const names = [...likely.filter((name) => name === NO_CLASS || sorted.includes(name)), ...sorted, NO_CLASS];
  const wanted = fold(typed);
  const tests = [
    (name) => name === typed.trim(),
    (name) => fold(name) === wanted,
    (name) => fold(name).startsWith(wanted),
    (name) => wanted.split(" ").every((word) => ` ${fold(name)}`.includes(` ${word}`)),
    (name) => fold(name).includes(wanted),
  ];
  return [...new Set(tests.flatMap((test) => names.filter(test)))];
}

/** The digits that can stand for the first rows: those with which no number in a class's name starts. */
function freeDigits() {
  const taken = project.classes.flatMap((name) => name.match(/(?<!\d)\d/g) ?? []);
  return [..."123456789"].filter((digit) => !taken.includes(digit));
}

/**
 * Nothing is highlighted until the person types or moves, unless the question comes with likely classes.
 * With `quick`, one digit may give a class. Over a grid it may not, since an Enter after it would save the grid.
 */
export function classPicker({ question: { purpose, likely = [] }, quick = false, onPick, onHighlight = () => {} }) {
  const quickKeys = quick && likely.length ? freeDigits() : [];
  const allShort = quick && project.classes.every((name) => /^\d$/.test(name)); // then a digit is a whole name
  const keyFor = ({ name, isNew }, index) => {
    if (isNew || /\d$/.test(input.value)) return null;
    return allShort ? !input.value && name !== NO_CLASS && name : quickKeys[index];
  };
  let options = [];
  let at = -1;
  const list = h("ul.options", {
    id: "options",
    role: "listbox",
    tabindex: -1,
    onmousedown: (event) => event.preventDefault(),
  });
  const input = h("input", {
    type: "text",
    role: "combobox",
    dir: "auto",
    autocomplete: "off",
    spellcheck: "false",
    placeholder: "Type a class",
    "aria-label": "Class",
    "aria-controls": "options",
    "aria-expanded": "true",
    oninput: update,
    onkeydown,
  });

  function update() {
    const typed = input.value.trim();
    const names = matches(typed, likely).slice(0, MOST_LISTED);
    options = names.map((name) => ({ name }));
    if (purpose !== "audit" && typed && !names.some((name) => fold(name) === fold(typed)))
      options.push({ name: typed, isNew: true });
    fill(list, options.map(row), !options.length && h("li.soft", "No class has such a name."));
    highlight((typed || likely.length) && names.length ? 0 : -1); // so a slip and Enter never add a class
  }

  function row(option, index) {
    const { name, isNew } = option;
    const image = emblemOf(name);
    return h(
      "li",
      { id: `option-${index}`, role: "option", onclick: () => pick(option) },
      keyFor(option, index) ? h("kbd", keyFor(option, index)) : null,
      image && showItem({ image }, { lazy: true }),
      h("span", isNew && "Add the class ", name === NO_CLASS ? "None of the classes" : named(name)),
      name === likely[0] && h("small", "likeliest"),
    );
  }

  function highlight(index) {
    at = index;
    [...list.children].forEach((element, position) => element.setAttribute("aria-selected", position === at));
    input.setAttribute("aria-activedescendant", at < 0 ? "" : `option-${at}`);
    list.children[at]?.scrollIntoView({ block: "nearest" });
    onHighlight(options[at]?.name ?? null);
  }

  async function pick({ name, isNew }) {
    if (isNew) await addClass(name);
    onPick(name);
  }

  function onkeydown(event) {
    if (event.isComposing) return;
    const keyed = isTyping(event) ? options.findIndex((option, index) => keyFor(option, index) === keyOf(event)) : -1;
    if (keyed >= 0) event.repeat || pick(options[keyed]);
    else if (event.key === "ArrowDown") highlight(Math.min(at + 1, options.length - 1));
    else if (event.key === "ArrowUp") highlight(Math.max(at - 1, -1));
    else if (event.key !== "Enter") return;
    else if (at >= 0 && !event.repeat) pick(options[at]);
    event.preventDefault();
    event.stopPropagation();
  }

  function type(text) {
    input.value = text;
    update();
  }

  update();
  return { element: h("div.picker", input, list), input, type, onkeydown, quickKeys: allShort ? [] : quickKeys };
}

/** Ask for a question's true class in a dialog. Resolves to an answer, or to null. */
export async function askClass(question) {
  const label = await modal("naming", (close) => [
    showItem(question.item),
    classPicker({ question, onPick: close }).element,
  ]);
  return label === null ? null : { kind: "label", label };
}
