// A cast from a sentence.
import { job } from "./api.js";
import { changed } from "./dialog.js";
import { attempt, button, fill, h, labelled, tell } from "./dom.js";
import { edit } from "./editor.js";

const EXAMPLES = ["Three smugglers stuck in customs on Mars", "Four heirs snowed in with a missing will", "A dragon, a knight and their couples therapist"];

export async function inventScreen(visit) {
  const idea = h("input", { required: true, maxLength: 1000, dir: "auto", placeholder: "Who, where, and what has gone wrong", "data-first": "" });
  const [go, step] = [h("button.primary", "Invent it"), h("p.hint", { role: "status" })];
  const waiting = h("div.stack", { hidden: true }, h("progress", { ariaLabel: "Inventing" }), step);

  async function invent() {
    tell("");
    fill(step, "Getting the model ready");
    waiting.hidden = false;
    visit.warning = () => !waiting.hidden && "Stop inventing this scene?";
    const made = job("invent", { text: idea.value }, { signal: visit.signal, onProgress: ({ text }) => fill(step, text) });
    const { key } = await made.finally(() => (waiting.hidden = true));
    changed();
    await edit("scenes", key);
    tell("Saved in your library. Play it now, or open a character to read and change their secret.", "good");
  }

  const examples = EXAMPLES.map((text) => button(text, () => ((idea.value = text), go.focus()), { kind: "chip" }));
  const sheet = h(
    "div.sheet",
    h("h2", "A cast from a sentence"),
    labelled("Your idea", idea, "The model writes the scene, and gives each character a personality, an aim and a secret."),
    h("div.acts", examples),
    h("div.acts", go, button("Start from a blank scene", () => edit("scenes", null))),
    waiting,
  );
  return h("form.screen", { onsubmit: attempt(invent) }, h("div.scroll", sheet));
}
