// Working through questions page by page, for training and for audits alike: save, go on, undo.

import { button, counted, fill, h, message, notes, toast } from "./dom.js";
import { gridPage } from "./grid.js";
import { namingPage } from "./naming.js";
import { marks, save, showState, takeBack } from "./saving.js";

const MOST_ON_A_PAGE = 60;

const saved = { train: [], audit: [] }; // the pages that undo can take back, newest last

/** Yes/no questions share a page with others about their class. A true-class question has its own, in order. */
function paginate(questions) {
  const pages = [];
  const filling = new Map();
  for (const question of questions) {
    const page = filling.get(question.focus);
    if (question.focus !== null && page?.length < MOST_ON_A_PAGE) page.push(question);
    else filling.set(question.focus, pages[pages.push([question]) - 1]);
  }
  return pages;
}

/**
 * `first` is a batch, { questions, notes, later }, and `more` resolves to the next. `ending` shows when that is empty.
 * `panel` is { element, refresh }: what stays in view beside the questions. Once `enough` resolves to true after an
 * answer, the rest of the batch is dropped.
 */
export function runSession(view, { purpose, first, more, ending, panel, enough = () => false }) {
  let pages, remarks, later, onScreen;
  let busy = false;

  /** One thing at a time, so that a second key press cannot answer a page that is on its way out. */
  const exclusive = (action) => async (argument) => {
    if (busy) return;
    busy = true;
    view.root.setAttribute("aria-busy", "true");
    try {
      await action(argument);
    } finally {
      busy = false;
      view.root.removeAttribute("aria-busy");
    }
  };

  const submit = exclusive(async (replies) => {
    onScreen.leave?.();
    const kept = await save(replies);
    if (!kept) return;
    const page = pages.shift();
    if (kept.length) saved[purpose].push({ page, replies: kept });
    for (const { key } of page) marks.delete(key);
    showState();
    await (pages.length && !(await enough()) ? show() : fetchMore());
  });

  const undo = exclusive(async () => {
    const last = saved[purpose].at(-1);
    if (!last) return toast("Nothing to undo here. Review has every earlier answer.");
    const withdrawn = await save(last.replies.filter(({ event }) => event).map(takeBack));
    if (!withdrawn) return;
    saved[purpose].pop();
    const keys = new Set(withdrawn.map(({ key }) => key));
    const page = last.page.filter(({ key }) => keys.has(key));
    const standing = last.replies.length - keys.size;
    const rest = standing ? ` ${counted(standing, "answer")} given or changed elsewhere left standing.` : "";
    toast(`${counted(keys.size, "answer")} taken back.${rest}`);
    if (!page.length) return;
    for (const { key, kind, label } of last.replies) {
      if (keys.has(key) && kind !== "no" && page[0].focus !== null) marks.set(key, { kind, label });
    }
    pages = [page, ...paginate(pages.flat().filter(({ key }) => !keys.has(key)))];
    show();
  });

  async function fetchMore() {
    view.keys = { typing: view.keys.typing };
    try {
      begin(await more());
    } catch (error) {
      const retry = exclusive(fetchMore);
      fill(
        view.root,
        message(
          "Your answers are saved, but no new questions came",
          h("p", error.message),
          button(".primary", "Try again", "Enter", retry),
        ),
      );
      view.keys = { Enter: retry };
    }
  }

  function begin(batch) {
    const open = new Set(batch.questions.map(({ key }) => key));
    if (purpose === "train") for (const key of marks.keys()) if (!open.has(key)) marks.delete(key);
    [pages, remarks, later] = [paginate(batch.questions), batch.notes, batch.later ?? 0];
    show();
  }

  function show() {
    if (!pages.length) {
      view.keys = onScreen?.leave ? { ArrowLeft: undo } : { u: undo }; // a U may be part of a typed name
      return ending(remarks, undo);
    }
    const page = (pages[0][0].focus === null ? namingPage : gridPage)(pages[0], { submit, undo });
    const left = `${counted(pages.flat().length + later, "question")} left in this ${purpose === "audit" ? "audit" : "batch"}`;
    const heading = h("header", h("h1", page.title), h("span.soft", left));
    fill(
      view.root,
      h(
        "div.asking",
        h("aside", page.aside, panel.element),
        h("section.work", heading, notes(remarks), page.body, h("footer", page.footer)),
      ),
    );
    view.keys = page.keys;
    page.start(onScreen?.typed?.() ?? "");
    onScreen = page;
    for (const { item, focus } of pages[1] ?? [])
      if (item.image && !item.tile) new Image().src = item.image + (focus === null ? "?large" : "");
    panel.refresh(pages[0][0].focus);
  }

  begin(first);
}
