// The frame: which view is on screen, and where key presses go.

import { showAnnotator } from "./annotator.js";
import { shareLink } from "./api.js";
import { button, fill, h, message, toast } from "./dom.js";
import { brighten } from "./items.js";
import { isTyping, keyOf } from "./keys.js";
import { project, refreshProject } from "./project.js";
import { marks, saveKept, showState } from "./saving.js";
import { answerView } from "./views/answer.js";
import { auditView } from "./views/audit.js";
import { classesView } from "./views/classes.js";
import { reportView } from "./views/report.js";
import { reviewView } from "./views/review.js";

const VIEWS = new Map(
  Object.entries({
    classes: classesView,
    answer: answerView,
    review: reviewView,
    audit: auditView,
    report: reportView,
  }),
);
const showKeys = () => document.getElementById("keys").showModal();
const EVERYWHERE = {
  "?": showKeys,
  b: brighten,
  ...Object.fromEntries([...VIEWS.keys()].map((name, index) => [index + 1, () => go(`#${name}`)])),
};

// Each visit has its own root and keys, so a slow response to an earlier view cannot draw over a later one.
let current = { keys: {} };
let firstVisit = true;

async function route() {
  const name = VIEWS.has(location.hash.slice(1)) ? location.hash.slice(1) : "classes";
  const view = (current = { root: h(`div.view.${name}`, h("div.spinner", { "aria-label": "Loading" })), keys: {} });
  fill(document.querySelector("main"), view.root);
  document.activeElement.blur();
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  try {
    await refreshProject();
    document.title = `${project.name} · shoreup`;
    fill(document.getElementById("project"), project.name);
    showAnnotator(route);
    if (firstVisit) {
      firstVisit = false;
      shareLink(project.identity);
      await saveKept();
    }
    await VIEWS.get(name)(view);
  } catch (error) {
    fill(
      view.root,
      message(
        "That did not work",
        h("p", { role: "alert" }, error.message),
        button(".primary", "Try again", "Enter", route),
      ),
    );
    view.keys = { Enter: route };
  }
}

/** Going to the present view starts it afresh, which is how one gets from an audit's questions to its verdicts. */
function go(hash) {
  if (location.hash === hash) route();
  else location.hash = hash;
}

/** Whether the focused control has its own use for this key. */
function belongsToControl({ target, key }) {
  if (target.closest("dialog, select, input:not([type=checkbox], [type=radio])")) return true;
  if (target.matches("input")) return key === " " || (target.type === "radio" && key.startsWith("Arrow"));
  return target.matches("button, a, summary") && (key === "Enter" || key === " ");
}

function onKey(event) {
  if (belongsToControl(event) || document.querySelector("dialog[open]")) return;
  if ((isTyping(event) && current.keys.typing?.(event)) || event.altKey) return;
  let key = keyOf(event);
  if (event.ctrlKey || event.metaKey) key = key === "z" && !event.shiftKey ? "u" : null;
  const action = current.keys[key] ?? EVERYWHERE[key];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("Arrow")) action(); // a key that is held down never answers
}

addEventListener("keydown", onKey);
addEventListener("hashchange", route);
addEventListener("storage", showState);
addEventListener("beforeunload", (event) => marks.size && event.preventDefault());
addEventListener("unhandledrejection", (event) => toast(event.reason.message));
document
  .querySelector("nav")
  .addEventListener("click", ({ target }) => target.closest("a")?.hash === location.hash && route());
document.getElementById("show-keys").addEventListener("click", showKeys);
document.getElementById("send-kept").addEventListener("click", () => saveKept().then(route));
route();
