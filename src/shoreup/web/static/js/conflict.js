// Two people, or two tabs, answered one question differently. The person sees both answers and picks one.

import { lookUp } from "./api.js";
import { button, counted, h, modal } from "./dom.js";
import { showItem, wording } from "./items.js";
import { GLANCE_MS } from "./sight.js";

/** Resolves to the keys on which the other answer stands, or to null if nothing is to be saved. */
export async function settle(conflicts, replies) {
  const keys = conflicts.map(({ key }) => key);
  const questions = await lookUp(keys).catch(() => new Map());
  const yielded = new Set(keys);

  function row(theirs) {
    const { key } = theirs;
    const { focus } = questions.get(key) ?? theirs; // theirs may be to another question about the same item
    const mine = replies.find((reply) => reply.key === key);
    const option = (answer, checked, whose, onchange) =>
      h(
        "label.choice",
        h("input", { type: "radio", name: key, checked, onchange }),
        wording(answer, answer.focus ?? focus),
        h("small", whose),
      );
    const where = theirs.annotator ?? (theirs.origin === "web" ? "in a browser" : theirs.origin);
    return h(
      "li",
      h("div.tile", questions.has(key) && showItem(questions.get(key).item)),
      h(
        "div",
        option(
          theirs,
          true,
          `${where}, ${new Date(theirs.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}`,
          () => yielded.add(key),
        ),
        option(mine, false, "you", () => yielded.delete(key)),
      ),
    );
  }

  const opened = performance.now();
  const confirms = (event) => event.key === "Enter" && !event.repeat && performance.now() - opened > GLANCE_MS;
  return modal("conflict", (close) => [
    h("h2", `${counted(keys.length, "question")} answered differently elsewhere`),
    h("p.soft", { role: "alert" }, "Nothing of yours is saved yet. Choose which answer stands. Until then, this browser keeps yours."),
    h("ul", { onkeydown: (event) => confirms(event) && close(yielded) }, conflicts.map(row)),
    h(
      "div.actions",
      button("", "Later", "Esc", () => close()),
      button(".primary", "Save", "Enter", () => close(yielded)),
    ),
  ]);
}
