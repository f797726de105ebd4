// A page of yes/no questions about one class. The person marks the members, and the rest become "no" on saving.

import { cursorOver } from "./cursor.js";
import { button, counted, fill, h, hint, named, toast } from "./dom.js";
import { lookCloser, showExamples, showItem, wording } from "./items.js";
import { forget, keep, keptFor } from "./kept.js";
import { askClass } from "./picker.js";
import { marks, replyTo, showState } from "./saving.js";
import { watchSight } from "./sight.js";

const [YES, NO, SKIP] = ["yes", "no", "skip"].map((kind) => ({ kind }));
const TILE = { smallest: 80, largest: 200, gap: 10 };

export function gridPage(questions, { submit, undo }) {
  const { focus } = questions[0];
  const pictures = Boolean(questions[0].item.image);
  const tiles = questions.map(makeTile);
  const grid = h(pictures ? "div.grid.pictures" : "div.grid.cards", { role: "group" }, tiles);
  const scroller = h("div.scroller", grid);
  const tally = h("span.tally");
  const cursor = cursorOver(grid);
  const changes = [];

  const markAt = (index) => marks.get(questions[index].key);
  const stateAt = (index) => tiles[index].firstChild.dataset.state;
  const indices = [...questions.keys()];

  function makeTile(question, index) {
    const onclick = (event) => toggle(index, event.shiftKey ? SKIP : YES);
    function oncontextmenu(event) {
      event.preventDefault();
      closer(index);
    }
    const item = showItem(question.item);
    item.addEventListener("settled", recount);
    const attributes = { role: "checkbox", tabindex: -1, "data-key": question.key, onclick, oncontextmenu };
    return h("div.tile", { ...attributes, "aria-label": pictures && `Image ${index + 1}` }, item, h("span.badge"));
  }

  function paint() {
    tiles.forEach((tile, index) => {
      const mark = markAt(index);
      tile.dataset.mark = mark?.kind ?? "";
      tile.setAttribute("aria-checked", mark?.kind === "yes");
      fill(tile.lastChild, mark && ({ yes: "✓", no: "No", skip: "Skip" }[mark.kind] ?? wording(mark)));
    });
    recount();
    showState();
  }

  function recount() {
    const count = (kind) => indices.filter((index) => markAt(index)?.kind === kind).length;
    const unmarked = (state) => indices.filter((index) => !markAt(index) && stateAt(index) === state).length;
    const parts = {
      no: count("no") + unmarked("ready"),
      named: count("label"),
      skipped: count("skip"),
      "left open": unmarked("failed"),
    };
    const rest = Object.entries(parts)
      .filter(([, n]) => n)
      .map(([word, n]) => ` · ${n} ${word}`);
    fill(tally, h("b", `${count("yes")} yes`), rest);
  }

  /** What the browser kept after a failed save follows the marks. */
  function put(index, answer) {
    if (answer) marks.set(questions[index].key, answer);
    else marks.delete(questions[index].key);
    const kept = keptFor(questions[index].key);
    if (kept && (answer || stateAt(index) === "ready")) keep([{ ...kept, label: null, ...(answer ?? NO) }]);
    else if (kept) forget([kept]);
  }

  /** An image that did not load can only be skipped. */
  function mark(chosen, answer) {
    const allowed = chosen.filter((index) => !answer || answer === SKIP || stateAt(index) === "ready");
    if (!allowed.length) return toast("This image has not loaded. It stays open unless you skip it.");
    changes.push(allowed.map((index) => [index, markAt(index)]));
    for (const index of allowed) put(index, answer);
    paint();
  }

  function toggle(index, answer) {
    mark([index], markAt(index)?.kind === answer.kind ? null : answer);
  }

  function markAndMove(answer) {
    if (!answer) return;
    mark([cursor.at()], answer);
    cursor.moveTo(cursor.at() + 1);
  }

  async function rename() {
    markAndMove(await askClass(questions[cursor.at()]));
  }

  async function closer(index) {
    cursor.moveTo(index);
    const key = await lookCloser(questions[index].key, { y: "Yes", n: "No", s: "Skip", t: "True class" });
    keys[key]?.();
  }

  function markAll() {
    const free = indices.filter((index) => !markAt(index) && stateAt(index) === "ready");
    if (free.length) mark(free, YES);
    else mark(indices, null);
  }

  function stepBack() {
    const change = changes.pop();
    if (!change) return undo();
    for (const [index, before] of change) put(index, before);
    paint();
    cursor.moveTo(change[0][0]);
  }

  /** A tile that "mark all" reached below the fold must be seen like any other. */
  function finish() {
    const answered = indices.filter((index) => markAt(index) || stateAt(index) !== "failed");
    const isDeliberate = (index) =>
      changes.some((change) => change.length === 1 && change[0][0] === index && markAt(index));
    const unseen = answered.filter(
      (index) => !("shown" in tiles[index].dataset) && !isDeliberate(index) && markAt(index) !== SKIP,
    );
    if (unseen.length) {
      tiles[unseen[0]].scrollIntoView({ block: "start" });
      cursor.moveTo(unseen[0]);
      return toast(`Not saved yet: ${counted(unseen.length, "item")} still to look at.`);
    }
    if (!answered.length) return toast("No image has loaded. Reload the page to try again, or skip them.");
    submit(answered.map((index) => replyTo(questions[index], markAt(index) ?? NO)));
  }

  const keys = {
    ...cursor.keys,
    " ": () => toggle(cursor.at(), YES),
    y: () => markAndMove(YES),
    n: () => markAndMove(NO),
    s: () => markAndMove(SKIP),
    t: rename,
    a: markAll,
    z: () => closer(cursor.at()),
    u: stepBack,
    Enter: finish,
  };

  for (const { key, kind, label } of questions.map(({ key }) => keptFor(key)).filter(Boolean)) {
    if (!["no", "withdraw"].includes(kind)) marks.set(key, { kind, label });
  }
  watchSight(scroller, tiles);
  if (pictures) new ResizeObserver(() => fit(grid, scroller)).observe(scroller);
  paint();
  return {
    title: ["Which are ", named(focus), "?", h("small", "Click those. The rest become “no”.")],
    body: scroller,
    aside: showExamples(focus),
    footer: [
      h(
        "div.hints",
        hint(["Y", "N"], "yes, no"),
        hint(["S"], "skip"),
        hint(["T"], "true class"),
        hint(["Z"], "closer"),
        pictures && hint(["B"], "brighten"),
      ),
      tally,
      button("", "Undo", "U", stepBack),
      button(".primary", "Save and go on", "Enter", finish),
    ],
    start: () => cursor.moveTo(0),
    keys,
  };
}

/** The largest tiles with which the whole grid is in view. */
function fit(grid, scroller) {
  const n = grid.children.length;
  const side = (room, tiles) => (room - TILE.gap * (tiles + 1)) / tiles;
  const sides = Array.from({ length: n }, (_, less) =>
    Math.min(side(scroller.clientWidth, less + 1), side(scroller.clientHeight, Math.ceil(n / (less + 1)))),
  );
  grid.style.setProperty("--side", `${Math.floor(Math.min(TILE.largest, Math.max(TILE.smallest, ...sides)))}px`);
}
