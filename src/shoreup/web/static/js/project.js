// What the views share: the project's description, and this tab's choice of what to ask about.

import { get, post } from "./api.js";

export const NO_CLASS = "(none)";

export const project = {};

export async function refreshProject() {
  Object.assign(project, await get("project"));
}

export async function addClass(name) {
  project.classes = (await post("classes", { name })).classes;
}

const examples = new Map();

/** { examples, usual }: source items of a class, or of a table one row of its usual values. */
export async function examplesOf(name) {
  const column = project.classes.indexOf(name);
  if (column < 0) return { examples: [] };
  if (!examples.has(name)) examples.set(name, await get(`examples/${column}`));
  return examples.get(name);
}

/** The address of one source image of a class, if it has any. */
export function emblemOf(name) {
  const column = project.classes.indexOf(name);
  return column >= 0 && column < project.pictured ? `images/example/${column}/0` : null;
}

export const chosenPlan = () => JSON.parse(sessionStorage.getItem(`plan ${project.identity}`));

/** { focus, ask, n }: this tab's choice, or else that of the project's last batch, or else null. */
export function currentPlan() {
  const plan = chosenPlan() ?? (project.plan && { ...project.plan, n: 30 });
  return plan && { ...plan, focus: plan.focus.filter((name) => project.classes.includes(name)) };
}

export function choosePlan(plan) {
  sessionStorage.setItem(`plan ${project.identity}`, JSON.stringify(plan));
}
