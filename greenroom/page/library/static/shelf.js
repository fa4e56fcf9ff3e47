// A shelf: a search box over cards. The server searches, and sends a page at a time.
import { get } from "./api.js";
import { open, sendToChat, show } from "./dialog.js";
import { attempt, button, count, fill, h, listed } from "./dom.js";
import { edit } from "./editor.js";
import { inventScreen } from "./inventing.js";
import { KINDS, MAX_CAST, entryAvatar, personaPicker, play, playAs } from "./kinds.js";

const PAGE = 60;
const TYPING_MS = 100;
const searches = {}; // by shelf, so that the way back from the editor finds the same list
const picked = new Map(); // key to name

export async function shelfScreen(visit, shelf) {
  const kind = KINDS[shelf];
  const [cards, total, bar, rest] = [h("ul.cards"), h("span.hint", { role: "status" }), h("div.bar"), h("div.rest")];
  let [wanted, asked, pause] = [PAGE, 0];
  let drawn = new Map();

  async function load() {
    const [mine, text] = [++asked, searches[shelf] ?? ""];
    const found = await get(`shelves/${shelf}`, { text, count: wanted });
    if (mine !== asked) return;
    // A card that is unchanged stays where it is, and so keeps the focus.
    drawn = new Map(found.entries.map((entry) => [JSON.stringify(entry), drawn.get(JSON.stringify(entry)) ?? card(entry)]));
    [...drawn.values()].forEach((item, place) => cards.children[place] === item || cards.insertBefore(item, cards.children[place]));
    while (cards.children.length > drawn.size) cards.lastChild.remove();
    total.textContent = count(found.total, kind.noun);
    const nothing = text ? "Nothing matches that." : kind.empty;
    fill(rest, found.total > drawn.size && more, !found.total && h("p.empty", nothing));
  }

  function card(entry) {
    const { key, name } = entry;
    const about = entry.problem ? h("span.about.problem", "This file has a mistake; open it to see.") : h("span.about", { dir: "auto" }, entry.about);
    const tags = [...(entry.shipped ? ["built in"] : []), ...entry.tags.slice(0, 4)];
    const words = h("span.words", h("strong", { dir: "auto" }, name), about, tags.length > 0 && h("span.tags", tags.join(" · ")));
    const face = (shelf === "characters" || shelf === "players") && entryAvatar(shelf, entry);
    const editIt = button("Edit", () => edit(shelf, key), { ariaLabel: `Edit ${name}` });
    if (shelf === "characters" && !entry.problem) {
      const box = h("input", { type: "checkbox", ariaLabel: name, checked: picked.has(key) });
      box.onchange = () => {
        if (box.checked) picked.set(key, name);
        else picked.delete(key);
        drawBar();
      };
      return h("li.card", h("label.face", box, face, words), h("div.acts", editIt));
    }
    const use = {
      scenes: button("Play", () => play({ scene: key }), { kind: "primary", ariaLabel: `Play ${name}` }),
      players: button("Play as", () => playAs(key), { kind: "primary", ariaLabel: `Play as ${name}` }),
    }[shelf];
    return h("li.card", h("div.face", face, words), h("div.acts", !entry.problem && use, editIt));
  }

  function drawBar() {
    const keys = [...picked.keys()];
    if (shelf !== "characters") return fill(bar, personas);
    if (!keys.length) return fill(bar, h("span.hint", "Pick one or more to start a chat with them."));
    const clear = () => {
      picked.clear();
      for (const box of cards.querySelectorAll(":checked")) box.checked = false;
      drawBar();
    };
    const then = (work) => async () => (await work(), clear());
    const names = keys.length > 3 ? count(keys.length, "character") : listed([...picked.values()]);
    if (keys.length > MAX_CAST) return fill(bar, h("span.hint", `A cast has at most ${MAX_CAST} members.`), button("Clear", clear));
    fill(
      bar,
      button(`Chat with ${names}`, then(() => play({ characters: keys })), { kind: "primary" }),
      personas,
      button("Make a scene", then(() => edit("scenes", null, { title: listed([...picked.values()]), cast: keys.map((use) => ({ use })) }))),
      keys.length === 1 && button("Add to this chat", then(() => sendToChat(`/add ${keys[0]}`))),
      button("Clear", () => (clear(), search.focus()), { kind: "quiet" }),
    );
  }

  const more = button("Show more", () => ((wanted += PAGE), load()));
  const nearEnd = new IntersectionObserver(([seen]) => seen.isIntersecting && more.click());
  nearEnd.observe(more);
  visit.signal.onabort = () => nearEnd.disconnect();
  visit.refresh = load;

  const label = `Search ${kind.title.toLowerCase()}`;
  const search = h("input", { type: "search", ariaLabel: label, placeholder: label, value: searches[shelf] ?? "", "data-first": "" });
  search.oninput = () => {
    [searches[shelf], wanted] = [search.value, PAGE];
    clearTimeout(pause);
    pause = setTimeout(attempt(() => (cards.parentElement.scrollTo(0, 0), load())), TYPING_MS);
  };
  const [personas] = await Promise.all([(shelf === "characters" || shelf === "scenes") && personaPicker(), load()]);
  drawBar();
  const tools = [
    shelf === "scenes" && button("From a sentence", () => show("scenes", inventScreen)),
    shelf === "characters" && button("Import cards", () => open("import")),
    button(`New ${kind.noun}`, () => edit(shelf, null)),
  ];
  return h("div.screen", h("div.head", h("h2.unseen", kind.title), search, total, h("div.acts", tools)), h("div.scroll", cards, rest), bar);
}

export function unpick(key) {
  picked.delete(key);
}
