// The four shelves of the library, and what can be done with what is on them.
import { address, get, post } from "./api.js";
import { sendToChat } from "./dialog.js";
import { avatar, h } from "./dom.js";

export const KINDS = {
  characters: { tab: "characters", title: "Characters", noun: "character", model: "Character", exports: { png: "Export PNG", json: "Export JSON", charx: "Export CHARX" } },
  scenes: { tab: "scenes", title: "Scenes", noun: "scene", model: "Scene", exports: { zip: "Export" } },
  books: { tab: "lore", title: "Lore", noun: "lore book", model: "LoreBook", exports: { json: "Export" }, empty: "A lore book holds background that enters a prompt when its words come up. Scenes and characters can share one." },
  players: { tab: "personas", title: "Personas", noun: "persona", model: "Player", exports: {}, empty: "A persona is who you are in a chat: a name, a portrait, and what the cast knows of you." },
};
export const MAX_CAST = 12;

export function entryAvatar(shelf, { key, name, emoji, picture }) {
  return avatar(name, { emoji, src: picture && address(`shelves/${shelf}/portrait`, { key, v: picture }) });
}

let persona = ""; // for the chats that start from here

export async function personaPicker() {
  const { entries } = await get("shelves/players");
  if (!entries.some(({ key }) => key === persona)) persona = "";
  const options = [{ key: "", name: "The usual player" }, ...entries].map(({ key, name }) => new Option(name, key, false, key === persona));
  const picker = h("select", { onchange: () => (persona = picker.value) }, options);
  return entries.length > 0 && h("label.inline", "Play as", picker);
}

export function playAs(key) {
  persona = key;
  sendToChat(`/persona ${key}`);
}

// `choice` is { scene } or { characters }.
export async function play(choice) {
  const { chat } = await post("play", { ...choice, persona });
  sendToChat(`/open ${chat}`);
}
