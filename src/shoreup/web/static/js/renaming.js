// Renaming or removing a class that was added by mistake.

import { post } from "./api.js";
import { button, counted, fill, h, modal, named, toast } from "./dom.js";

/** Resolves to true if the class was changed. */
export function changeClass(name) {
  return modal("renaming", (close) => {
    const problem = h("p.problem", { role: "alert" });
    const onkeydown = (event) => event.key === "Enter" && !event.isComposing && rename();
    const input = h("input", { type: "text", dir: "auto", "aria-label": "New name", value: name, onkeydown });

    async function send(action, outcome) {
      try {
        const { answers } = await post(`classes/${action}`, { name, new: input.value });
        toast(`${counted(answers, "answer")} ${outcome}.`);
        close(true);
      } catch (error) {
        fill(problem, error.message);
      }
    }

    const rename = () => send("rename", "moved to the new name");
    const remove = () => confirm(`Remove ${name}, and withdraw its answers?`) && send("remove", "withdrawn");
    return [
      h("h2", "Change the class ", named(name)),
      h("p.soft", "Its answers go with it to a new name. The name of another class merges the two."),
      input,
      problem,
      h(
        "div.actions",
        button(".quiet", "Remove the class", null, remove),
        button("", "Cancel", "Esc", () => close()),
        button(".primary", "Rename", "Enter", rename),
      ),
    ];
  });
}
