// Getting answers to the server's disk. Until it acknowledges them, the browser keeps a copy, so that they
// outlive both this tab and the server. Sending an answer twice is safe: the project counts it once.

import { post } from "./api.js";
import { settle } from "./conflict.js";
import { button, counted, h, modal, toast } from "./dom.js";
import { project } from "./project.js";

const lastSeen = new Map(); // for each question, the newest event that this tab has caused or shown

const slot = (key) => `unsaved ${project.identity} ${key}`;

function forget(replies) {
  for (const { key } of replies) localStorage.removeItem(slot(key));
}

function showState(state, text) {
  Object.assign(document.getElementById("saved"), { className: state, textContent: text });
}

/** An answer is { kind, label }. */
export const replyTo = ({ key, seen }, { kind, label = null }) => ({ key, kind, label, seen });

/** Resolves to the replies that were saved, which a conflict may make fewer, or to null if the person gave up. */
export async function save(replies) {
  while (replies.length) {
    replies = replies.map((reply) => ({ ...reply, seen: Math.max(reply.seen, lastSeen.get(reply.key) ?? 0) }));
    for (const reply of replies) localStorage.setItem(slot(reply.key), JSON.stringify(reply));
    showState("busy", "Saving");
    try {
      const { event } = await post("answers", { replies });
      for (const { key } of replies) lastSeen.set(key, event);
      forget(replies);
      break;
    } catch (error) {
      showState("failed", "Not saved");
      replies = await (error.status === 409 ? afterConflict(replies, error) : afterFailure(replies, error));
      if (!replies) return null;
    }
  }
  showState("done", "Saved");
  return replies;
}

async function afterConflict(replies, { conflicts }) {
  const yielded = await settle(conflicts, replies);
  forget(replies);
  if (!yielded) return null;
  for (const { key, number } of conflicts) lastSeen.set(key, number);
  return replies.filter(({ key }) => !yielded.has(key));
}

async function afterFailure(replies, error) {
  const choice = await modal("failure", (close) => [
    h("h2", `${counted(replies.length, "answer")} not saved`),
    h("p", { role: "alert" }, error.message),
    h("p.soft", "This browser keeps them, and sends them when you next open the page on this port. None counts twice."),
    h(
      "div.actions",
      button(".quiet", "Discard", null, () => close("discard")),
      button("", "Later", "Esc", () => close()),
      h("button.primary", { autofocus: true, onclick: () => close("retry") }, "Try again", h("kbd", "Enter")),
    ),
  ]);
  if (choice === "discard") forget(replies);
  return choice === "retry" ? replies : null;
}

/** Send what an earlier visit could not. */
export async function saveLeftovers() {
  const slots = Object.keys(localStorage).filter((name) => name.startsWith(slot("")));
  if (!slots.length) return;
  const saved = await save(slots.map((name) => JSON.parse(localStorage.getItem(name))));
  if (saved?.length) toast(`Saved ${counted(saved.length, "answer")} from your last visit.`);
}
