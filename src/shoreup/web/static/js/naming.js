// One question that asks for the true class. It is saved as soon as it is answered.

import { button, fill, h, hint, toast } from "./dom.js";
import { lookCloser, showExamples, showItem } from "./items.js";
import { classPicker } from "./picker.js";
import { replyTo } from "./saving.js";

export function namingPage([question], { submit, undo }) {
  const item = showItem(question.item, { large: true });
  const aside = h("div");
  const skip = () => submit([replyTo(question, { kind: "skip" })]);
  const closer = () => lookCloser(question.key);

  function onPick(label) {
    if (item.dataset.state === "ready") submit([replyTo(question, { kind: "label", label })]);
    else toast("This image has not loaded. Reload the page to try again, or skip it.");
  }

  const { element, input } = classPicker({
    suggestion: question.suggestion,
    mayAdd: question.purpose === "train",
    onPick,
    onHighlight: (name) => fill(aside, name !== null && showExamples(name, 9)),
  });

  input.addEventListener("keydown", (event) => {
    const action = { ArrowRight: skip, ArrowLeft: undo }[event.key];
    if (event.key === "Escape") input.blur();
    else if (action && !input.value && !event.repeat && !event.altKey && !event.metaKey) action();
  });

  return {
    title: "Which class is this?",
    body: h("div.single", { "data-key": question.key }, h("div.stage", { ondblclick: closer }, item), element),
    aside,
    footer: [
      h("div.hints", hint(["↑", "↓"], "choose"), hint(["Enter"], "save"), hint(["Esc"], "leave the box")),
      question.item.cut && button("", "Look closer", null, closer),
      button("", "Undo", "←", undo),
      button("", "Cannot tell", "→", skip),
    ],
    start: () => input.focus(),
    keys: { t: () => input.focus(), Enter: () => input.focus(), s: skip, u: undo, z: closer },
  };
}
