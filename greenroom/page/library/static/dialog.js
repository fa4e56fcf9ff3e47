// The dialog, and moving between its screens. A screen is `async (visit, ...details) => element`.
import { get } from "./api.js";
import { attempt, button, fill, h, meanwhile, notice, tell } from "./dom.js";
import { exportScreen } from "./exporting.js";
import { importScreen } from "./importing.js";
import { inventScreen } from "./inventing.js";
import { serversScreen } from "./servers.js";
import { shelfScreen } from "./shelf.js";

const TABS = {
  characters: ["Characters", shelfScreen, "characters"],
  scenes: ["Scenes", shelfScreen, "scenes"],
  lore: ["Lore", shelfScreen, "books"],
  personas: ["Personas", shelfScreen, "players"],
  import: ["Import", importScreen],
  export: ["Export", exportScreen],
  servers: ["Servers", serversScreen],
};

const tabs = Object.entries(TABS).map(([tab, [label]]) => h("button", { type: "button", "data-library": tab, hidden: tab === "servers" }, label));
const nav = h("nav", { ariaLabel: "Library" }, tabs);
attempt(async () => (nav.querySelector("[hidden]").hidden = (await get("host")).public))();
const body = h("div.body");
const dialog = h(
  "dialog",
  { id: "library", ariaLabel: "Library", oncancel: (cancel) => mayLeave() || cancel.preventDefault() },
  h("div.top", nav, button("✕", close, { kind: "quiet", ariaLabel: "Close the library" })),
  notice,
  body,
);
document.body.append(dialog);

// What the screen on show has registered: `warning()` before leaving it, and `refresh()` for hand edits.
let visit = { leaving: new AbortController() };
const mayLeave = () => !dialog.open || !visit.warning?.() || confirm(visit.warning());

dialog.onclose = () => dialog.open || visit.leaving.abort();
// A browser lets `cancel` be refused only once, so a second Escape would drop unsaved work.
dialog.onkeydown = (press) => {
  press.stopPropagation(); // the page's own keys rest meanwhile
  if (press.key !== "Escape" || press.isComposing || (press.target.type === "search" && press.target.value)) return;
  press.preventDefault();
  close();
};
dialog.oninput = () => void (notice.classList.contains("good") && tell("")); // "Saved" is no longer true
// Nobody asked for this, so its failure is not shown; the next action meets the same cause.
addEventListener("focus", () => dialog.open && visit.refresh?.().catch(() => {}));
addEventListener("beforeunload", (unload) => dialog.open && visit.warning?.() && unload.preventDefault());

export const open = (name, ...details) =>
  attempt(async () => {
    if (!mayLeave()) return;
    visit.warning = null;
    if (!dialog.open) {
      fill(body);
      dialog.showModal();
    }
    if (name === "invent" || name === "new") return show("scenes", inventScreen);
    const tab = name in TABS ? name : "characters";
    await show(tab, ...TABS[tab].slice(1), ...details);
  })();

export async function show(tab, screen, ...details) {
  if (!mayLeave()) return;
  visit.leaving.abort();
  const leaving = new AbortController();
  const mine = (visit = { leaving, signal: leaving.signal });
  for (const link of tabs) link.ariaCurrent = link.dataset.library === tab ? "page" : null;
  tell("");
  const element = await meanwhile("Loading…", screen(mine, ...details));
  if (mine !== visit) return;
  fill(body, element);
  // On a phone, a focused text box would raise the keyboard over the screen.
  const first = matchMedia("(hover: hover)").matches && body.querySelector("[data-first]");
  (first || Object.assign(body.querySelector("h2"), { tabIndex: -1 })).focus();
}

export function close() {
  if (mayLeave()) dialog.close();
}

export const changed = () => document.dispatchEvent(new Event("library-changed"));

export function sendToChat(command) {
  close();
  if (!dialog.open) window.greenroom.send(command);
}
