// One question that asks for the true class. It is saved as soon as it is answered.

import { button, fill, h, hint, toast } from "./dom.js";
import { brighten, lookCloser, showExamples, showItem } from "./items.js";
import { keyOf } from "./keys.js";
import { classPicker } from "./picker.js";
import { replyTo } from "./saving.js";
import { watchSight } from "./sight.js";

export function namingPage([question], { submit, undo }) {
  const item = showItem(question.item, { large: true });
  const stage = h("div.stage", { ondblclick: () => closer() }, item);
  const aside = h("div");
  const skip = () => submit([replyTo(question, { kind: "skip" })]);
  const closer = () => lookCloser(question.key);
  let escaped = false;

  /** The second half of a double click, or of a double Enter on a suggestion, would answer an item unseen. */
  function onPick(label) {
    if (item.dataset.state !== "ready") toast("This image has not loaded. Reload the page to try again, or skip it.");
    else if (input.value || "shown" in stage.dataset) submit([replyTo(question, { kind: "label", label })]);
  }

  const { element, input, type, onkeydown, quickKeys } = classPicker({
    question,
    quick: true,
    onPick,
    onHighlight: (name) => fill(aside, name !== null && showExamples(name)),
  });

  input.addEventListener("focus", () => (escaped = false));
  input.addEventListener("keydown", (event) => {
    const action = { ArrowRight: skip, ArrowLeft: undo }[event.key];
    if ((escaped = event.key === "Escape")) input.blur();
    else if (action && !input.value && !event.repeat && !event.altKey && !event.metaKey) action();
  });

  /** Wherever the focus is, a character goes to the box. Only after Esc are digits and ? the page's own keys. */
  function typing(event) {
    if (escaped && /^[\d?]$/.test(keyOf(event))) return false;
    input.focus();
    onkeydown(event);
    return true;
  }

  watchSight(stage, [stage]);
  return {
    title: "Which class is this?",
    body: h("div.single", { "data-key": question.key }, stage, element),
    aside,
    footer: [
      h(
        "div.hints",
        quickKeys.length > 0 && hint([`${quickKeys[0]}–${quickKeys.at(-1)}`], "answer"),
        hint(["↑", "↓"], "choose"),
        hint(["Enter"], "save"),
      ),
      question.item.image && button("", "Brighten", null, brighten),
      question.item.cut && button("", "Look closer", null, closer),
      button("", "Undo", "←", undo),
      button("", "Cannot tell", "→", (event) => event.detail < 2 && skip()),
    ],
    // What is typed while an answer is being saved belongs to the next question.
    leave: () => (input.value = ""),
    typed: () => input.value,
    start(typed) {
      input.focus();
      if (typed) type(typed);
    },
    keys: { typing, Enter: () => input.focus(), u: undo }, // a plain U is typing, so this is Ctrl+Z
  };
}
