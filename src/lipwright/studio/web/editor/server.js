// Calls to `lipwright edit`.

export async function request(path, line, body) {
  const options = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`${path}?${new URLSearchParams({ line })}`, options).catch(() => {
    throw new Error(
      "Lipwright is no longer running.",
    );
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const call = async (path, line = "", body = undefined) => (await request(path, line, body)).json();
