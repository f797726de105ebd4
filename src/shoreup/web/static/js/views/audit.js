// The audit: its verdicts so far, drawing its questions, and answering them with no hint of the model's view.

import { get, post } from "../api.js";
import { button, counted, fill, h, named, notes, select } from "../dom.js";
import { stat } from "../progress.js";
import { project } from "../project.js";
import { runSession } from "../session.js";

const SIZES = ["30", "50", "100", "200", "400"].map((n) => [n, n]);
const FROM = [
  ["all", "The whole reserve"],
  ["added", "The items added last"],
];
const TONES = { improved: ".accent", harmed: ".bad" };

export async function auditView(view, remarks = [], undo = null) {
  const { questions, verdicts, next } = await get("audit");
  const resumable = questions.length > 0 && verdicts?.current !== false;
  let [n, from] = ["100", ""];
  let drawing = false;
  const decided = Boolean(verdicts?.current && verdicts.decided);
  const wider = next.kind === "pool";

  async function draw() {
    if (drawing) return;
    drawing = true;
    const asked = { n: Number(n), added: from ? from === "added" : null, pool: wider || null, more: decided };
    const batch = await post("audit", asked).finally(() => (drawing = false));
    await auditView(view, batch.notes);
  }

  function answer() {
    // A failed check only means one more question.
    const enough = async () => !decided && (await get("audit/decided").catch(() => ({}))).decided;
    const more = async () => {
      if (await enough()) await post("audit", { n: 1 }); // which releases the open questions
      return { questions: [], notes: [] };
    };
    const ending = (_, undoLast) => auditView(view, [], undoLast);
    const panel = auditPanel();
    runSession(view, { purpose: "audit", first: { questions, notes: [] }, more, ending, panel, enough });
  }

  const main = resumable ? answer : draw;
  const stale =
    verdicts?.current === false &&
    "The model has learned more since this audit, so its verdicts no longer apply. The report keeps them. A new audit measures the present one.";
  fill(
    view.root,
    h(
      "header.lead",
      h(
        "div",
        h("h1", "Did it work?"),
        h(
          "p.soft",
          "An audit asks for the true class of items that the model never learned from, with no suggestions.",
        ),
      ),
      verdicts && h("div.stats", stat(verdicts.answers, "answered"), stat(questions.length, "open")),
    ),
    h(
      "div.scroller.flow",
      notes([stale, ...(verdicts?.notes ?? [])].filter(Boolean)),
      remarks.length > 0 &&
        h(
          "section.sheet.forecast",
          h("h2", "What this audit can decide"),
          remarks.map((text) => h("p", text)),
        ),
      verdicts?.headline.length && !stale
        ? [
            h("h2", verdicts.headline.join(" ")),
            h("p.soft", verdicts.basis),
            h("p", h("b", "Next"), `, ${next.purpose}: `, h("code", ["shoreup", ...next.command].join(" "))),
            verdictTable(verdicts.lines),
          ]
        : explanation(),
    ),
    h(
      "footer",
      h("span.tally"),
      undo && button("", "Undo", "U", undo),
      verdicts?.answers > 0 && h("a.button", { href: "#report" }, "Open the report", h("kbd", "5")),
      !resumable &&
        project.parts > 1 &&
        select("From", verdicts?.current ? [["", "The same items"], ...FROM] : FROM, from, (value) => (from = value)),
      !resumable && select("Questions", SIZES, n, (value) => (n = value)),
      questions.length > 0 && !resumable && button("", "Finish the earlier audit", null, answer),
      button(
        ".primary",
        resumable
          ? `Answer ${counted(questions.length, "question")}`
          : drawLabel(verdicts?.current, decided, wider),
        "Enter",
        main,
      ),
    ),
  );
  view.keys = { Enter: main, u: undo };
}

function drawLabel(current, decided, wider) {
  if (!current) return "Start an audit";
  if (wider) return "Judge the items that you have";
  return decided ? "Ask more, for single classes" : "Draw more questions";
}

function verdictTable(lines) {
  const row = ({ name, metric, verdict, text }) =>
    h(
      "tr",
      h("th", named(name)),
      h("td", metric),
      h("td", h(`span.chip${TONES[verdict] ?? ""}`, verdict)),
      h("td", text),
    );
  const titles = ["Class", "Measure", "Verdict", "Evidence"].map((title) => h("th", title));
  return h("table.sheet", h("thead", h("tr", titles)), h("tbody", lines.map(row)));
}

function explanation() {
  const step = (title, text) => h("li", h("b", title), h("p.soft", text));
  return h(
    "ol.steps",
    step(
      "Finish training first",
      "An audit measures the model as it is now. Later answers make a new model, which needs its own audit.",
    ),
    step(
      "Name each item in turn",
      "Answer them in the order given, and skip only if you really cannot tell. It stops once the answers decide.",
    ),
    step(
      "Read the verdicts",
      "They say whether the model improved and whether anything was harmed, or that it is too early to tell.",
    ),
  );
}

function auditPanel() {
  const element = h("section.progress");
  async function refresh() {
    const status = await get("progress");
    const totals = h("div.stats", stat(status.audit_answers, "answered"), stat(status.audit_pending, "open"));
    fill(element, h("h2", "Audit"), totals, h("p.soft", "These answers measure the model. It never learns from them."));
  }
  return { element, refresh };
}
