// Earlier answers, to check and correct. A correction is saved at once, and its card stays where it is.

import { get, lookUp } from "../api.js";
import { cursorOver } from "../cursor.js";
import { button, counted, fill, h, hint, meter, named, percent, select, toast } from "../dom.js";
import { lookCloser, showItem, wording } from "../items.js";
import { askClass } from "../picker.js";
import { replyTo, save } from "../saving.js";

const PAGE = 48;
const LISTS = [
  ["doubted", "Hardest to believe first"],
  ["newest", "Newest first"],
  ["skipped", "Skipped"],
  ["disputed", "Disagreements"],
  ["audit", "Audit answers"],
];
const EXPLAINED = {
  doubted: "Belief is how likely your answer is to a model that was not told it. Low is a slip, or a real lesson.",
  disputed: "Two people answered these differently. The model learns the answer on top: correct it if it is wrong.",
  audit: "The model's opinion is left out here, since it would tilt the audit.",
};

const classOf = ({ label, focus }) => label ?? focus;

function agreement({ annotator, answers, compared, agreed }) {
  const share = compared > 0 && ` · agreed on ${agreed} of ${compared} asked twice (${percent(agreed / compared)})`;
  return h("li", named(annotator), h("small", ` ${counted(answers, "answer")}`, share));
}

export async function reviewView(view, list = "doubted", only = "") {
  const apart = ["audit", "disputed"].includes(list);
  let [{ answers }, { annotators }] = await Promise.all([get(`answers/${apart ? list : "train"}`), get("annotators")]);
  if (!apart) answers = answers.filter(({ kind }) => (kind === "skip") === (list === "skipped"));
  if (list === "newest") answers.sort((a, b) => b.number - a.number);
  const classes = [...new Set(answers.map(classOf))].filter((name) => name !== null).sort();
  if (!classes.includes(only)) only = "";
  if (only) answers = answers.filter((answer) => classOf(answer) === only);

  const grid = h("div.grid.reviewed");
  const cursor = cursorOver(grid);
  const cards = [];
  const undoable = [];
  const moreButton = button("", "Show more", "M", showMore);
  let loading = false;

  async function showMore() {
    if (loading) return;
    loading = true;
    const next = answers.slice(cards.length, cards.length + PAGE);
    const questions = await lookUp(next.map(({ key }) => key)).finally(() => (loading = false));
    // What is on screen is the listed answer, so anything newer than that is a conflict.
    cards.push(...next.map((answer) => makeCard({ ...questions.get(answer.key), seen: answer.number }, answer)));
    grid.append(...cards.slice(grid.children.length).map(({ element }) => element));
    grid.classList.toggle(
      "cards",
      cards.some(({ question }) => !question.item.image),
    );
    moreButton.hidden = cards.length === answers.length;
  }

  function makeCard(question, answer) {
    const card = { question, answer, said: h("div.said"), item: showItem(question.item, { lazy: true }) };
    const action = (label, onclick) => h("button", { tabindex: -1, onclick }, label);
    card.item.addEventListener("dblclick", () => lookCloser(question.key));
    card.element = h(
      "div.card",
      { tabindex: -1, "data-key": question.key },
      card.item,
      card.said,
      answer.opinions && h("ul.opinions", answer.opinions.map((one) => h("li", h("bdi", one.annotator), ": ", wording(one, one.focus)))),
      h(
        "div.segments",
        question.focus !== null && [
          action("Yes", () => correct(card, { kind: "yes" })),
          action("No", () => correct(card, { kind: "no" })),
        ],
        action("Class…", () => rename(card)),
      ),
      h(
        "div.segments",
        action("Skip", () => correct(card, { kind: "skip" })),
        action("Withdraw", () => correct(card, { kind: "withdraw" })),
      ),
    );
    paint(card);
    return card;
  }

  function paint({ said, answer, question }) {
    const { belief, kind } = answer;
    said.dataset.kind = kind;
    const remark = belief != null ? [meter(belief), `${percent(belief)} belief`] : !answer.number && "Corrected";
    const asked = question.focus === null ? "Which class is this?" : ["Is this ", named(question.focus), "?"];
    const unanswered = ["skip", "withdraw"].includes(kind);
    fill(said, unanswered && h("span", asked), wording(answer, question.focus), h("small", remark), annotators.length > 1 && !answer.opinions && answer.annotator && h("small", h("bdi", answer.annotator)));
  }

  async function correct(card, answer, remember = true) {
    if (!card || !answer) return;
    const judges = !["skip", "withdraw"].includes(answer.kind);
    if (judges && card.item.dataset.state !== "ready") return toast("This image has not loaded.");
    if (["yes", "no"].includes(answer.kind) && card.question.focus === null)
      return toast("This one asks for the true class: press T.");
    const saved = await save([replyTo(card.question, answer)]);
    if (!saved) return;
    if (!saved.length) return reviewView(view, list, only); // the other answer stands
    if (remember) undoable.push([card, card.answer]);
    if (answer.kind !== card.answer.kind || (answer.label ?? null) !== (card.answer.label ?? null))
      card.answer = answer;
    paint(card);
    return true;
  }

  const rename = async (card) => card && correct(card, await askClass(card.question));
  const here = () => cards[cursor.at()];

  const answerHere = (kind) => () => {
    correct(here(), { kind });
    cursor.moveTo(cursor.at() + 1);
  };

  async function undo() {
    if (!undoable.length) return toast("Nothing to undo here.");
    const [card, before] = undoable.at(-1);
    if (await correct(card, before, false)) undoable.pop();
    cursor.moveTo(cards.indexOf(card));
  }

  await showMore();
  fill(
    view.root,
    h(
      "header.lead",
      h("div", h("h1", "Check earlier answers"), h("p.soft", EXPLAINED[list])),
      select("Show", LISTS, list, (value) => reviewView(view, value, only)),
      select("Class", [["", "All"], ...classes.map((name) => [name, name])], only, (value) =>
        reviewView(view, list, value),
      ),
    ),
    annotators.length > 1 && h("ul.annotators", annotators.map(agreement)),
    h("div.scroller", answers.length ? grid : h("div.message", h("p", "There are no such answers yet."))),
    h(
      "footer",
      h(
        "div.hints",
        hint(["Y", "N"], "yes, no"),
        hint(["S"], "skip"),
        hint(["T"], "true class"),
        hint(["W"], "withdraw"),
        hint(["Z"], "closer"),
      ),
      h("span.tally", counted(answers.length, "answer")),
      moreButton,
      button("", "Undo", "U", undo),
    ),
  );
  view.keys = {
    ...cursor.keys,
    y: answerHere("yes"),
    n: answerHere("no"),
    s: answerHere("skip"),
    w: answerHere("withdraw"),
    t: () => rename(here()),
    z: () => here() && lookCloser(here().question.key),
    m: showMore,
    u: undo,
  };
  cursor.moveTo(0);
}
