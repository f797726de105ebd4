// Talking to the server. Addresses are relative, so each one starts with the page's secret.

const PATIENCE_MS = 120_000;

class Refusal extends Error {
  constructor(message, status = 0, conflicts = []) {
    super(message);
    Object.assign(this, { status, conflicts });
  }
}

const NAME = "annotator";

/** The name under which this browser answers, unless its link is someone's own. */
export const chooseName = (name) => localStorage.setItem(NAME, name);

async function request(address, options = {}) {
  let response;
  try {
    const headers = { "X-Annotator": encodeURIComponent(localStorage.getItem(NAME) ?? ""), ...options.headers };
    response = await fetch(address, { ...options, headers, signal: AbortSignal.timeout(PATIENCE_MS) });
    if (response.ok) return await response.json();
  } catch {
    throw new Refusal(
      "The server does not answer. If it has stopped, run `shoreup label` again and open its new link.",
    );
  }
  const body = await response.json().catch(() => ({}));
  throw new Refusal(body.error ?? response.statusText, response.status, body.conflicts);
}

/** Tabs that still have the link of an earlier start move to this one's, and can save again. */
export function shareLink(identity) {
  const channel = new BroadcastChannel(identity);
  channel.onmessage = ({ data }) => history.replaceState(null, "", data + location.hash);
  channel.postMessage(location.pathname);
}

export const get = (path) => request(`api/${path}`);

export const post = (path, body) =>
  request(`api/${path}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

export async function lookUp(keys) {
  const { questions } = await post("questions", { keys });
  return new Map(questions.map((question) => [question.key, question]));
}
