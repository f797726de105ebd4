// Getting answers to the server's disk. Sending an answer twice is safe: the project counts it once.

import { post } from "./api.js";
import { settle } from "./conflict.js";
import { button, counted, h, modal, toast } from "./dom.js";
import { allKept, forget, keep } from "./kept.js";

const TAB = crypto.randomUUID();
const lastSeen = new Map(); // for each question, the newest event that this tab has caused or shown

/** Marks that are not saved yet, by question. They survive a visit to another view. */
export const marks = new Map();

let [sending, everSaved] = [0, false];

/** "Saved" is shown only while nothing is waiting to be. */
export function showState() {
  const kept = !sending && allKept().length > 0;
  const states = [
    [sending, "busy", "Saving"],
    [kept, "failed", "Not saved"],
    [marks.size, "waiting", "Marks not saved yet"],
    [everSaved, "done", "Saved"],
  ];
  const [, className = "", textContent = ""] = states.find(([holds]) => holds) ?? [];
  Object.assign(document.getElementById("saved"), { className, textContent });
  document.getElementById("send-kept").hidden = !kept;
}

/** An answer is { kind, label }. */
export const replyTo = ({ key, seen }, { kind, label = null }) => ({
  key,
  kind,
  label,
  seen: Math.max(seen, lastSeen.get(key) ?? 0),
});

/** Takes back one event of this tab's. Whatever was said after it stands. */
export const takeBack = ({ key, event }) => ({ key, kind: "withdraw", label: null, seen: event, yields: true });

/**
 * Resolves to the replies that were saved, which a conflict may make fewer, or to null if the person gave up.
 * A reply has its `event` if this tab recorded it, and none if it repeats someone else's.
 */
export async function save(replies) {
  while (replies?.length) {
    keep(replies);
    try {
      return await send(replies);
    } catch (error) {
      replies = await (error.status === 409 ? afterConflict(replies, error) : afterFailure(replies, error));
      showState();
    }
  }
  return replies;
}

async function send(replies) {
  sending += 1;
  showState();
  try {
    const { event, own } = await post("answers", { replies, tab: TAB });
    for (const { key } of replies) lastSeen.set(key, event);
    forget(replies);
    everSaved = true;
    return replies.map((reply) => ({ ...reply, event: own[reply.key] }));
  } finally {
    sending -= 1;
    showState();
  }
}

async function afterConflict(replies, { conflicts }) {
  const theirs = new Map(conflicts.map(({ key, number }) => [key, number]));
  const yielding = new Set(replies.filter(({ key, yields }) => yields && theirs.has(key)).map(({ key }) => key));
  const yielded = yielding.size ? yielding : await settle(conflicts, replies);
  if (!yielded) return null;
  forget(replies.filter(({ key }) => yielded.has(key)));
  const rest = replies.filter(({ key }) => !yielded.has(key));
  return yielding.size ? rest : rest.map((reply) => ({ ...reply, seen: theirs.get(reply.key) ?? reply.seen }));
}

const withdrawals = (replies) => replies.filter(({ kind }) => kind === "withdraw").length;

async function afterFailure(replies, error) {
  const outcome = withdrawals(replies) === replies.length ? "taken back" : "saved";
  const choice = await modal("failure", (close) => [
    h("h2", `${counted(replies.length, "answer")} not ${outcome}`),
    h("p", { role: "alert" }, error.message),
    h(
      "p.soft",
      `This browser keeps them, and sends them when you next open the project on port ${location.port}. ` +
        "`shoreup label` comes back to that port, or says that it cannot. None counts twice.",
    ),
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

/** Send what could not be sent before. */
export async function saveKept() {
  const saved = (await save(allKept())) ?? [];
  for (const { key } of saved) marks.delete(key);
  const back = withdrawals(saved);
  const parts = [
    saved.length > back && `Saved ${counted(saved.length - back, "answer")} that this browser had kept.`,
    back && `${counted(back, "answer")} taken back.`,
  ];
  if (saved.length) toast(parts.filter(Boolean).join(" "));
  showState();
}
