// Calls to `lipwright edit`, and finding it again after it has been stopped and started.

import { boot } from "lipwright/data";

const RETRY_MILLISECONDS = 1500;
const STOPPED = `Lipwright is no longer running. Start it again with --port ${location.port}, and this page goes on.`;
const RESTARTED = "Lipwright has started again. Open its new address in another tab, and this page goes on.";

/** Sends "lost", with the reason as its detail, and "found". */
export const connection = new EventTarget();
let lost = "";
let retry;

function tell(reason) {
  clearTimeout(retry);
  if (reason) retry = setTimeout(() => call("lines").catch(() => {}), RETRY_MILLISECONDS);
  if (reason === lost) return;
  lost = reason;
  connection.dispatchEvent(new CustomEvent(reason ? "lost" : "found", { detail: reason }));
}

export async function request(path, line, body) {
  const options = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`${location.pathname}${path}?${new URLSearchParams({ line })}`, options).catch(
    () => null,
  );
  tell(!response ? STOPPED : response.status === 403 ? RESTARTED : "");
  if (lost) throw new Error(lost);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const call = async (path, line = "", body = undefined) => (await request(path, line, body)).json();

// Each run has a new secret in its address. A new page tells it to older ones of the same port and the same lines.
const pages = new BroadcastChannel(boot.project);
pages.onmessage = ({ data: path }) => history.replaceState(null, "", path + location.hash);
pages.postMessage(location.pathname);
