// Answers that the server has not acknowledged. The browser keeps them, so that they outlive this tab and the server.

import { project } from "./project.js";

const slot = (key) => `unsaved ${project.identity} ${key}`;

export const keptFor = (key) => JSON.parse(localStorage.getItem(slot(key)));

export const allKept = () =>
  Object.keys(localStorage)
    .filter((name) => name.startsWith(slot("")))
    .map((name) => JSON.parse(localStorage.getItem(name)));

export function keep(replies) {
  for (const reply of replies) localStorage.setItem(slot(reply.key), JSON.stringify(reply));
}

/** Another tab may have kept a different answer since, and that one stays. */
export function forget(replies) {
  for (const { key, kind, label } of replies) {
    const kept = keptFor(key);
    if (kept?.kind === kind && kept.label === label) localStorage.removeItem(slot(key));
  }
}
