// Model servers, their keys, and the default model. The server never sends a key here.
import { get, job, post } from "./api.js";
import { show } from "./dialog.js";
import { attempt, button, count, folded, h, labelled, tell } from "./dom.js";
import { model, number } from "./fields.js";

const PROTOCOLS = { openai: "OpenAI-compatible", ollama: "Ollama" };

// Shows how `work` went beside the buttons that started it.
const reporting = (outcome, work) => async () => {
  const say = (text, kind = "") => Object.assign(outcome, { textContent: text, className: `outcome ${kind}` });
  say("Asking…");
  await work(say).then((text) => say(text, "good"), (error) => say(error.message, "error"));
};

async function redraw(message, opened) {
  await show("servers", serversScreen, opened);
  tell(message, "good");
}

export async function serversScreen(visit, opened) {
  const settings = await get("servers");
  const rows = settings.servers.map((server) => {
    const summary = h("span.summary", h("strong", server.name), h("span.hint", server.url, server.keyed && " · has a key"));
    return folded(summary, () => serverForm(server), server.name === opened);
  });
  const add = folded("Add a server", () => serverForm({ new: true, name: "", kind: "openai", url: "" }));
  const about = "Keys are kept in settings.toml on the machine that runs Greenroom, where only you can read them.";
  const sheet = h("div.sheet", h("h2", "Default model"), defaultForm(visit, settings), h("h2", "Servers"), h("p.hint", about), h("div.rows", rows, add));
  return h("div.screen", h("div.scroll", sheet));
}

function defaultForm(visit, settings) {
  const changes = {};
  const field = (widget, key, details) => {
    const fixed = settings.fixed.includes(key) && { hint: `GREENROOM_${key.toUpperCase()} decides this.` };
    const element = widget({ ...details, ...fixed, value: settings[key], set: (value) => (changes[key] = value || (key === "model" ? "" : null)) });
    element.querySelector("input").disabled = Boolean(fixed);
    element.classList.add("half");
    return element;
  };
  const outcome = h("p.outcome", { role: "status" });
  const save = async () => (await post("servers/default", changes), "Saved. It applies from the next reply.");
  async function saveAndTry(say) {
    await save();
    const tried = await job("servers/try", {}, { signal: visit.signal, onProgress: ({ text }) => say(text) });
    return `Saved, and ${tried.model} answered in ${tried.seconds.toFixed(1)} s.`;
  }
  return h(
    "form.stack",
    { ariaLabel: "Default model", onsubmit: attempt(reporting(outcome, save)) },
    h(
      "div.fields",
      field(model, "model", { label: "Model", usual: "Chosen for you", hint: "SERVER:NAME, for characters that name no model of their own." }),
      field(number, "context", { label: "Context, in tokens", type: "integer", minimum: 512, usual: 8192 }),
    ),
    h("div.acts", h("button.primary", "Save"), button("Save and try it", reporting(outcome, saveAndTry))),
    outcome,
  );
}

function serverForm(server) {
  const name = h("input", { value: server.name, required: true, placeholder: "lab" });
  const kind = h("select", Object.entries(PROTOCOLS).map(([value, label]) => new Option(label, value, false, value === server.kind)));
  const url = h("input", { value: server.url, required: true, inputMode: "url", placeholder: "http://127.0.0.1:1234/v1" });
  const key = h("input", { type: "password", autocomplete: "new-password", placeholder: server.keyed ? "Set; type to replace it" : "" });
  const outcome = h("p.outcome", { role: "status" });
  const typed = () => ({ name: name.value, kind: kind.value, url: url.value, key: key.value, new: Boolean(server.new) });

  async function test() {
    const { models } = await post("servers/test", typed());
    return `It answers, with ${count(models.length, "model")}${models.length ? ": " : ""}${models.slice(0, 5).join(", ")}${models.length > 5 ? "…" : "."}`;
  }
  const save = async () => (await post("servers/save", typed()), redraw(`Saved ${name.value}. It applies from the next reply.`, name.value.trim()));
  async function remove() {
    if (!confirm(`Forget the address and key of ${server.name}?`)) return;
    await post("servers/remove", {}, { name: server.name });
    await redraw(`Forgot ${server.name}.`);
  }
  const fields = [server.new && labelled("Name", name), labelled("Protocol", kind), labelled("Address", url), labelled("API key", key, server.keyed && "Another address needs the key again.")];
  fields.forEach((field) => field && field.classList.add("half"));
  return h(
    "form.stack",
    { ariaLabel: server.name || "New server", onsubmit: attempt(save) },
    h("div.fields", fields),
    h("div.acts", h("button.primary", "Save"), button("Test", reporting(outcome, test)), server.saved && button("Forget", remove, { kind: "danger" })),
    outcome,
  );
}
