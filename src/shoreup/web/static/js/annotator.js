// The name that answers are stored with. It is always in view.

import { chooseName } from "./api.js";
import { button, fill, h, modal } from "./dom.js";
import { project } from "./project.js";

export function showAnnotator(onChange) {
  const name = h("span", "as ", h("bdi", project.annotator));
  const change = { title: "Answers are stored with this name. Click to change it.", onclick: () => askName(onChange) };
  fill(document.getElementById("annotator"), project.renamable ? h("button.quiet", change, name) : name);
}

async function askName(onChange) {
  const input = h("input", { type: "text", dir: "auto", maxlength: 100, "aria-label": "Your name", value: project.annotator });
  const name = await modal("annotator", (close) => {
    input.addEventListener("keyup", (event) => event.key === "Enter" && event.target.value !== project.annotator && close(input.value));
    return [
      h("h2", "Who is answering?"),
      h("p.soft", "Your answers are stored with this name. People with different names get different questions."),
      input,
      h("div.actions", button("", "Cancel", "Esc", () => close()), button(".primary", "Go on", "Enter", () => close(input.value))),
    ];
  });
  if (name === null) return;
  chooseName(name.replace(/\p{C}/gu, "").replace(/\s+/g, " ").trim());
  onChange();
}
