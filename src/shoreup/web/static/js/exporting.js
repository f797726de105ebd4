// Writing the model out, beside the project, with the command that does the same.

import { get, post } from "./api.js";
import { button, fill, h, modal } from "./dom.js";

export async function exportModel() {
  const { model, out, exists, command } = await get("export");
  const outcome = h("p", { role: "status" });

  async function write({ currentTarget }) {
    currentTarget.disabled = true;
    fill(outcome, "Writing…");
    try {
      const { version, predict } = await post("export", {});
      fill(outcome, `Wrote the model ${version}. To use it: `, h("code", predict));
    } catch (error) {
      fill(outcome, h("span.problem", error.message));
      currentTarget.disabled = false;
    }
  }

  return modal("exporting", (close) => [
    h("h2", "Export the model"),
    h("p", `The model ${model} goes to `, h("code", out), exists ? ", in place of the model there." : "."),
    h("p.soft", "The same in a terminal: ", h("code", command)),
    outcome,
    h("div.actions", button("", "Close", "Esc", () => close()), button(".primary", "Export", null, write)),
  ]);
}
