// The classes, weakest first, and the choice of what to ask about.

import { get, post } from "../api.js";
import { cursorOver } from "../cursor.js";
import { button, counted, fill, h, hint, meter, named, notes, percent, select, toast } from "../dom.js";
import { showItem } from "../items.js";
import { fold } from "../picker.js";
import { adviceChip, stat } from "../progress.js";
import { choosePlan, chosenPlan, currentPlan, emblemOf, project, refreshProject } from "../project.js";
import { changeClass } from "../renaming.js";
import { marks, showState } from "../saving.js";

const SUGGESTED = 3;
const MOST_LISTED = 200;
const QUESTIONS = [
  ["yes-no", "Yes or no"],
  ["label", "The true class"],
];
const SUITS = {
  "yes-no": "Yes or no is quickest, and suits a few classes that matter. To repair the whole model, ask for the true class.",
  label: "The true class teaches most, and suits the whole model: leave the focus empty for that. For a few classes, yes or no is quicker.",
};
const SIZES = ["10", "20", "30", "40", "60", "100"].map((n) => [n, n]);

export async function classesView(view) {
  const [{ classes }, status] = await Promise.all([get("classes"), get("progress")]);
  const before = currentPlan();
  const weakest = classes.slice(0, Math.min(SUGGESTED, Math.ceil(classes.length / 3))).map(({ name }) => name);
  // A focus that is finished has often become the strongest classes, so it is kept only while it is being worked on.
  const goesOn = before && (chosenPlan() || status.pending > 0 || !before.focus.length);
  const focus = new Set(goesOn ? before.focus : weakest);
  let { ask, n } = before ?? { ask: "yes-no", n: 30 };
  let listed;

  const list = h("div.rows", { role: "group", "aria-label": "Focus classes" });
  const cursor = cursorOver(list);
  const summary = h("span.tally");
  const suits = h("p.soft.suits");
  const search = h("input", {
    type: "search",
    placeholder: "Find a class  /",
    "aria-label": "Find a class",
    dir: "auto",
    oninput: draw,
    onkeydown(event) {
      if (!["Enter", "ArrowDown"].includes(event.key)) return;
      event.preventDefault();
      cursor.moveTo(0);
    },
  });

  function row({ name, f1, seen, share, ranks, reason, doubtful }, index) {
    const tally = status.classes.find((one) => one.name === name);
    const advice = status.advice.find((one) => one.name === name);
    const image = emblemOf(name);
    const rank = ranks[0] === ranks[1] ? ranks[0] : ranks.join("–");
    return h(
      "div.row",
      { role: "checkbox", tabindex: index ? -1 : 0, onclick: () => toggle(index) },
      h("span.box"),
      h(
        "div.who",
        image && showItem({ image }, { lazy: true }),
        h("div", named(name), h("small", `${percent(share, 1)} of predictions`), project.added.includes(name) && button(".change", "Rename or remove", null, (event) => change(event, name))),
      ),
      seen
        ? h("div.score", h("b", percent(f1)), meter(f1), h("small", `rank ${rank}`))
        : h("div.soft", "Not seen in the target"),
      h("div.why", { dir: "auto" }, reason),
      h(
        "div.strip",
        doubtful.map((item) => showItem(item, { lazy: true })),
      ),
      h(
        "div.asked",
        { title: advice?.reason },
        advice && adviceChip(advice),
        tally && h("small", `${tally.yes} yes · ${tally.no} no`),
      ),
    );
  }

  async function change(event, name) {
    event.stopPropagation();
    if (await changeClass(name)) await refreshProject().then(() => classesView(view));
  }

  function draw() {
    const typed = fold(search.value);
    listed = classes.filter(({ name }) => fold(name).includes(typed)).slice(0, MOST_LISTED);
    fill(list, listed.map(row));
    paint();
  }

  function paint() {
    listed.forEach(({ name }, index) => list.children[index].setAttribute("aria-checked", focus.has(name)));
    const names = [...focus].map((name, index) => [index > 0 && ", ", named(name)]);
    fill(
      summary,
      focus.size
        ? ["Focus: ", focus.size > 4 ? `${focus.size} classes` : names]
        : `No focus: ${ask === "label" ? "the whole model" : "the weakest classes, chosen anew for each batch"}`,
    );
    fill(suits, SUITS[ask]);
  }

  function toggle(index) {
    if (listed[index] && !focus.delete(listed[index].name)) focus.add(listed[index].name);
    paint();
  }

  function clear() {
    focus.clear();
    paint();
  }

  /** The open questions are released only if they no longer fit the choice. */
  async function start() {
    const plan = { focus: [...focus], ask, n: Number(n) };
    const [{ questions }] = await Promise.all([get("batch"), refreshProject()]); // another tab may have asked since
    const fits = ({ focus: name }) => (name === null ? ask === "label" : ask !== "label" && (!focus.size || focus.has(name)));
    const gist = (one) => one && JSON.stringify([one.focus.toSorted(), one.ask]);
    const changed = gist(plan) !== gist(project.plan) || plan.n !== before?.n || !questions.every((one) => one.purpose === "second" || fits(one));
    if (changed && marks.size && !confirm(`Drop ${counted(marks.size, "mark")} that you have not saved?`)) return;
    if (changed) {
      toast("Picking questions…");
      await post("batch", { ...plan, new: true });
      toast(null);
      marks.clear();
      showState();
    }
    choosePlan(plan);
    location.hash = "answer";
  }

  const unlisted = classes.length > MOST_LISTED && ` The first ${MOST_LISTED} are listed: search for the others.`;
  draw();
  fill(
    view.root,
    h(
      "header.lead",
      h(
        "div",
        h("h1", "Where is the model weak?"),
        h(
          "p.soft",
          "Weakest first. These are estimates that sharpen with your answers. Only an audit measures.",
          unlisted,
        ),
      ),
      h(
        "div.stats",
        stat(status.items.items, "target items"),
        stat(classes.length, "classes"),
        stat(status.answers, "answers"),
      ),
    ),
    notes(status.notes),
    h(
      "div.scroller.sheet",
      h(
        "div.row.head",
        h("span"),
        search,
        h("span", "Expected F1"),
        h("span", "Why"),
        h("span", classes[0].doubtful.length > 0 && "Doubtful items"),
        h("span", "Asked"),
      ),
      list,
    ),
    suits,
    h(
      "footer",
      h("div.hints", hint(["Space"], "choose"), hint(["C"], "clear")),
      summary,
      select("Ask", QUESTIONS, ask, (value) => paint((ask = value))),
      select("Batch", SIZES, String(n), (value) => (n = value)),
      button(".primary", "Start answering", "Enter", start),
    ),
  );
  view.keys = { ...cursor.keys, " ": () => toggle(cursor.at()), c: clear, "/": () => search.focus(), Enter: start };
  cursor.moveTo(0);
}
