// Runs as the #terms component, whose root is `element`.
let pending = Promise.resolve();

// One request at a time: a late answer to an earlier one would say that a key just given is not in use.
function exchange(fields) {
  pending = pending.then(() => ask(fields)).catch(() => show("The server could not be reached; try again."));
}

function show(text) {
  element.querySelector("output").textContent = text;
}

async function ask(fields) {
  const response = await fetch("visitor/key", fields && { method: "POST", body: JSON.stringify(fields) });
  const { model, error } = await response.json();
  show(error ?? (model ? `Replies come from ${model}, on your key.` : "Replies come from the host's model."));
}

element.addEventListener("submit", (event) => {
  event.preventDefault();
  exchange(Object.fromEntries(new FormData(event.target)));
  event.target.elements.key.value = "";
});
element.addEventListener("click", (event) => event.target.name === "forget" && exchange({}));
element.addEventListener("toggle", (event) => event.target.querySelector("form") && exchange(), true);

// In another site's frame, the browser's own download would go without the cookie.
element.addEventListener("click", async (event) => {
  if (!event.target.download) return;
  event.preventDefault();
  const response = await fetch(event.target.href);
  if (!response.ok) return alert(await response.text());
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: event.target.download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
});
