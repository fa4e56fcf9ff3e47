// Downloads of the open chat.
import { download } from "./api.js";
import { button, h } from "./dom.js";

const FORMATS = [
  ["html", "Web page", "One file with the portraits in it, for reading and sharing."],
  ["md", "Markdown", "Plain text, for notes and forums."],
  ["jsonl", "SillyTavern chat", "JSONL with every take as a swipe. Greenroom imports it too."],
  ["provenance", "JSONL with provenance", "Each line with its model, timings and token counts."],
];

export async function exportScreen() {
  const chat = new URLSearchParams(location.search).get("chat") ?? "";
  const secrets = h("input", { type: "checkbox" });
  const cards = FORMATS.map(([form, name, about]) => {
    const fetchIt = () => download("chats/export", { chat, form, private: secrets.checked ? "yes" : "" });
    const words = h("span.words", h("strong", name), h("span.about", about));
    return h("li.card", h("div.face", words), h("div.acts", button("Download", fetchIt, { ariaLabel: `Download ${name}` })));
  });
  const sheet = h(
    "div.sheet",
    h("h2", "Export this chat"),
    h("label.inline", secrets, "Include thoughts, whispers and secrets"),
    h("ul.cards", cards),
    h("p.hint", "To export a character, a scene or a lore book, open it in the library."),
  );
  return h("div.screen", h("div.scroll", sheet));
}
