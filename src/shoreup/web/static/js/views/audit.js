// The audit: its verdicts so far, drawing its questions, and answering them with no hint of the model's view.

import { get, post } from "../api.js";
import { button, counted, fill, h, named, notes, select } from "../dom.js";
import { exportModel } from "../exporting.js";
import { stat } from "../progress.js";
import { project } from "../project.js";
import { runSession } from "../session.js";

const SIZES = [30, 50, 100, 200, 400];
const FROM = [
  ["all", "The whole reserve"],
  ["added", "The items added last"],
];
const TONES = { improved: ".accent", harmed: ".bad" };

export async function auditView(view, remarks = [], undo = null) {
  const { questions, verdicts, next, audits } = await get("audit");
  const resumable = questions.length > 0 && verdicts?.current !== false;
  const decided = Boolean(verdicts?.current && verdicts.decided);
  const topsUp = next.kind === "answer";
  let [n, from] = [String(next.n ?? 100), verdicts?.current && verdicts.added ? "added" : "all"];
  let drawing = false;

  async function draw(options = {}) {
    if (drawing) return;
    drawing = true;
    const asked = { n: Number(n), added: project.parts > 1 ? from === "added" : null, ...options };
    const batch = await post("audit", asked).finally(() => (drawing = false));
    await auditView(view, batch.notes);
  }

  async function answer() {
    // A failed check only means one more question.
    const enough = async () => !decided && (await get("audit/decided").catch(() => ({}))).decided;
    const more = async () => {
      if (!(await enough())) return get("audit/share");
      await post("audit", { n: 1 }); // which releases the open questions
      return { questions: [], notes: [] };
    };
    const ending = (_, undoLast) => auditView(view, [], undoLast);
    const panel = auditPanel();
    runSession(view, { purpose: "audit", first: await get("audit/share"), more, ending, panel, enough });
  }

  const visit = (name) => () => (location.hash = name);
  const start = ["Start an audit", () => draw()];
  const steps = {
    audit: start,
    answer: ["Draw more questions", () => draw()],
    pool: ["Judge the items that you have", () => draw({ pool: true })],
    export: ["Export the model", exportModel],
    review: ["Check the doubtful answers", visit("review")],
    query: verdicts?.current ? ["Teach the model more", visit("classes")] : start,
  };
  const [label, main] = resumable ? [`Answer ${counted(questions.length, "question")}`, answer] : (steps[next.kind] ?? []);
  const draws = !resumable && (topsUp || !verdicts?.current);
  const sizes = [...new Set([...SIZES, Number(n)])].sort((a, b) => a - b).map((size) => [`${size}`, `${size}`]);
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
      verdicts && !stale && !remarks.length && h("p.models", verdicts.basis),
      remarks.length > 0 &&
        h(
          "section.sheet.forecast",
          h("h2", "What this audit can decide"),
          remarks.map((text) => h("p", text)),
        ),
      verdicts?.headline.length && !stale
        ? [
            h("h2", verdicts.headline.join(" ")),
            h("p", h("b", "Next"), `, ${next.purpose}: `, h("code", next.command)),
            verdictTable(verdicts.lines),
          ]
        : explanation(),
      audits.length > 0 && [h("h2", "All audits"), auditTable(audits)],
    ),
    h(
      "footer",
      h("span.tally"),
      undo && button("", "Undo", "←", undo),
      verdicts?.answers > 0 && h("a.button", { href: "#report" }, "Open the report", h("kbd", "5")),
      draws && project.parts > 1 && select("From", FROM, from, (value) => (from = value)),
      draws && select("Questions", sizes, n, (value) => (n = value)),
      questions.length > 0 && !resumable && button("", "Finish the earlier audit", null, answer),
      decided && resumable && button("", "Drop the open questions", null, () => draw({ n: 1 })),
      decided && !resumable && verdicts.unasked && button("", "Ask more, for single classes", null, () => draw({ more: true })),
      !draws && !resumable && project.parts > 1 && !verdicts.added && button("", "Audit the items added last", null, () => draw({ added: true })),
      main && button(".primary", label, undo ? null : "Enter", (event) => event.detail < 2 && main()),
    ),
  );
  // Straight after the last answer, a key may still be meant for a question.
  view.keys = undo ? { ArrowLeft: undo } : { Enter: main };
}

function table(titles, rows) {
  const head = h("thead", h("tr", titles.map((title) => h("th", title))));
  const body = rows.map(([first, ...rest]) => h("tr", h("th", first), rest.map((cell) => h("td", cell))));
  return h("div.wide", h("table.sheet", head, h("tbody", body)));
}

const chip = (verdict) => verdict && h(`span.chip${TONES[verdict] ?? ""}`, verdict);

const auditTable = (audits) =>
  table(
    ["Audit", "Model", "Against", "Items", "Verdict"],
    audits.map(({ number, model, against, items, verdict }) => [`${number}`, model, against, items, chip(verdict)]),
  );

const verdictTable = (lines) =>
  table(
    ["Class", "Measure", "Verdict", "Evidence"],
    lines.map(({ name, metric, verdict, text }) => [named(name), metric, chip(verdict), text]),
  );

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
