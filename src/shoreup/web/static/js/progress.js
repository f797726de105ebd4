// How far the labelling has come, and whether more answers are likely to help.

import { get } from "./api.js";
import { fill, h, named, notes } from "./dom.js";

export const stat = (value, label) => h("div.stat", h("b", value.toLocaleString("en")), h("span", label));

export const adviceChip = ({ more }) => h(more ? "span.chip.accent" : "span.chip", more ? "Keep going" : "Can stop");

/** The class on screen comes first, and only its advice is spelled out. */
export function progressPanel(focus) {
  const element = h("section.progress");

  async function refresh(current) {
    const status = await get("progress");
    const names = [...new Set([current, ...focus])].filter((name) => name !== null);

    function row(name) {
      const { yes = 0, no = 0 } = status.classes.find((tally) => tally.name === name) ?? {};
      const advice = status.advice.find((one) => one.name === name);
      const reason = advice && name === (current ?? names[0]) && h("p", advice.reason);
      return h("li", h("div", named(name), advice && adviceChip(advice)), h("small", `${yes} yes · ${no} no`), reason);
    }

    const totals = h(
      "div.stats",
      stat(status.answers, "answers"),
      stat(status.batches, "batches"),
      stat(status.skipped, "skipped"),
    );
    const auditing = status.audit_pending
      ? ["An audit is open. Answers here make a new model, which it does not measure."]
      : [];
    fill(element, h("h2", "Progress"), totals, h("ul", names.map(row)), notes([...auditing, ...status.notes]));
  }

  return { element, refresh };
}
