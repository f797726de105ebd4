// One question that asks for the true class. It is saved as soon as it is answered.

import { button, fill, h, hint, toast } from "./dom.js";
import { lookCloser, showExamples, showItem } from "./items.js";
import { classPicker } from "./picker.js";
import { replyTo } from "./saving.js";
import { watchSight } from "./sight.js";

export function namingPage([question], { submit, undo }) {
  const item = showItem(question.item, { large: true });
  const stage = h("div.stage", { ondblclick: () => closer() }, item);
  const aside = h("div");
  const skip = () => submit([replyTo(question, { kind: "skip" })]);
  const closer = () => lookCloser(question.key);

  /** The second half of a double click, or of a double Enter on a suggestion, would answer an item unseen. */
  function onPick(label) {
    if (item.dataset.state !== "ready") toast("This image has not loaded. Reload the page to try again, or skip it.");
    else if (input.value || "shown" in stage.dataset) submit([replyTo(question, { kind: "label", label })]);
  }

  const { element, input } = classPicker({
    suggestion: question.suggestion,
    mayAdd: question.purpose === "train",
    onPick,
    onHighlight: (name) => fill(aside, name !== null && showExamples(name)),
  });

  input.addEventListener("keydown", (event) => {
    const action = { ArrowRight: skip, ArrowLeft: undo }[event.key];
    if (event.key === "Escape") input.blur();
    else if (action && !input.value && !event.repeat && !event.altKey && !event.metaKey) action();
  });

  watchSight(stage, [stage]);
  return {
    title: "Which class is this?",
    body: h("div.single", { "data-key": question.key }, stage, element),
    aside,
    footer: [
      h("div.hints", hint(["↑", "↓"], "choose"), hint(["Enter"], "save"), hint(["Esc"], "leave the box")),
      question.item.cut && button("", "Look closer", null, closer),
      button("", "Undo", "←", undo),
      button("", "Cannot tell", "→", (event) => event.detail < 2 && skip()),
    ],
    start: () => input.focus(),
    keys: { t: () => input.focus(), Enter: () => input.focus(), s: skip, u: undo, z: closer },
  };
}
