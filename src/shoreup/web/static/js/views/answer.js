// Training questions: the open batch first, and then batch after batch on the chosen focus.

import { get, post } from "../api.js";
import { fill, h, message, notes } from "../dom.js";
import { progressPanel } from "../progress.js";
import { currentPlan } from "../project.js";
import { runSession } from "../session.js";

export async function answerView(view) {
  const plan = currentPlan();
  const more = () => (plan ? post("batch", { ...plan, new: false }) : { questions: [], notes: [] });
  const open = await get("batch");

  function ending(remarks) {
    const title = plan ? "No questions are left on this focus" : "Choose what to ask about";
    const advice = !plan && h("p", "Start with the classes that are likely to do worst.");
    fill(
      view.root,
      message(
        title,
        advice,
        notes(remarks),
        h("a.button.primary", { href: "#classes" }, "See the classes", h("kbd", "1")),
      ),
    );
  }

  const first = open.questions.length ? open : await more();
  runSession(view, { purpose: "train", first, more, ending, panel: progressPanel(plan?.focus ?? []) });
}
