// One file of the library, as a form or as its TOML text.
import { download, get, post } from "./api.js";
import { changed, open, show } from "./dialog.js";
import { attempt, button, fill, h, labelled, listed, meanwhile, tell } from "./dom.js";
import { drawForm, loadForms } from "./form.js";
import { KINDS, play, playAs } from "./kinds.js";
import { merge, same } from "./merge.js";
import { unpick } from "./shelf.js";

// With no key it is a new file, which starts as `data`.
export const edit = (shelf, key, data = {}) => show(KINDS[shelf].tab, editScreen, shelf, key, data);

async function editScreen(visit, shelf, key, start) {
  const kind = KINDS[shelf];
  const read = (name) => get(`shelves/${shelf}/item`, { key: name });
  const [title, content, bar] = [h("h2", { dir: "auto" }), h("div.sheet"), h("div.bar")];
  const screen = h("form.screen", { onsubmit: attempt(save), noValidate: true });
  let [item] = await Promise.all([key === null ? { key, data: start, thumbnails: {} } : read(key), loadForms()]);
  let data, text, asText;

  const dirty = () => (asText ? text !== item.text : !same(data, item.data));
  const name = () => item.data?.name ?? item.data?.title ?? item.key;

  function take(fresh, wantText = asText) {
    item = fresh;
    [data, text, asText] = [structuredClone(item.data), item.text, wantText || !item.data];
    if (item.problem) tell(item.problem, "error");
  }

  function drawContent() {
    if (!asText) return fill(content, drawForm(kind.model, data, { thumbnails: item.thumbnails }));
    const box = h("textarea.code", { value: text, spellcheck: false, oninput: () => (text = box.value) });
    fill(content, labelled("The file, as TOML", box, item.file));
  }

  function drawFrame() {
    const saved = item.key !== null;
    const first = (work) => async () => (dirty() && (await write()), work());
    title.textContent = saved ? name() : `New ${kind.noun}`;
    const use = {
      characters: ["Chat", () => play({ characters: [item.key] })],
      scenes: ["Play", () => play({ scene: item.key })],
      players: ["Play as", () => playAs(item.key)],
    }[shelf];
    const exported = Object.entries(kind.exports).map(([form, label]) => button(label, first(() => download(`shelves/${shelf}/export`, { key: item.key, form }))));
    const others = [
      item.data && [button("Duplicate", first(duplicate)), exported],
      item.data && button(asText ? "Edit as a form" : "Edit as text", first(() => (take(item, !asText), drawContent(), drawFrame(), saveButton.focus()))),
      !item.shipped && button("Delete", remove, { kind: "danger" }),
    ];
    const hadFocus = bar.contains(document.activeElement);
    fill(bar, saveButton, saved && [item.data && use && button(use[0], first(use[1])), more, h("div.acts", others)]);
    if (hadFocus) saveButton.focus();
  }

  async function write() {
    const wrong = content.querySelector(":is(input, textarea):invalid");
    if (wrong) {
      for (let fold = wrong; (fold = fold.parentElement.closest("details")); ) fold.open = true;
      wrong.focus();
      throw new Error(`${wrong.labels[0].textContent}: ${wrong.validationMessage}`);
    }
    const change = { key: item.key, version: item.version, ...(asText ? { text } : { data }) };
    try {
      const saved = await meanwhile("Saving…", post(`shelves/${shelf}/save`, change));
      item = { ...saved, thumbnails: Object.assign(item.thumbnails ?? {}, saved.thumbnails) };
    } catch (error) {
      throw error.stale ? new Error(await reconcile()) : error;
    }
    drawFrame();
    changed();
  }

  async function save() {
    const copied = item.shipped;
    await write();
    tell(copied ? "Saved as your own version. Deleting it brings back the built-in one." : "Saved.", "good");
  }

  // The file has changed under the form. Neither side's work is dropped without the player's say.
  async function reconcile() {
    const fresh = await read(item.key).catch(() => null);
    if (!fresh && !asText) {
      item = { ...item, key: null, data: {} };
      drawFrame();
      return "The file has gone since you opened it. Save again to make it anew.";
    }
    if (asText || !fresh.data) {
      item = { ...item, key: null, text: null };
      drawFrame();
      return "The file was changed elsewhere since you opened it. Save again to keep your version beside it, as a new file.";
    }
    const clashes = [];
    const merged = structuredClone(merge(item.data, data, fresh.data, clashes));
    take({ ...fresh, thumbnails: { ...item.thumbnails, ...fresh.thumbnails } });
    data = merged;
    drawContent();
    const outcome = clashes.length ? `Both changed ${listed(clashes)}, and saving again replaces the file's with yours.` : "Save again to keep both.";
    return `Not saved yet: the file was changed elsewhere. The form now shows it, with your changes on top. ${outcome}`;
  }

  async function duplicate() {
    const copy = await post(`shelves/${shelf}/duplicate`, {}, { key: item.key });
    changed();
    await edit(shelf, copy.key);
    tell("This is the copy.", "good");
  }

  async function remove() {
    if (!confirm(`Delete ${name()} for good? Chats keep their own copy.`)) return;
    await post(`shelves/${shelf}/delete`, {}, { key: item.key });
    visit.warning = null;
    unpick(item.key);
    changed();
    await open(kind.tab);
    tell(`Deleted ${name()}.`, "good");
  }

  visit.warning = () => dirty() && "Leave without saving your changes?";
  visit.refresh = async () => {
    const before = item;
    const fresh = item.key !== null && !dirty() && (await read(item.key));
    if (!fresh || item !== before || dirty() || fresh.version === item.version) return;
    tell("The file was changed elsewhere; this is how it reads now.");
    take(fresh);
    drawContent();
    drawFrame();
  };

  const saveButton = h("button.primary", "Save");
  const more = button("More", () => (more.ariaExpanded = more.ariaExpanded !== "true"), { kind: "more", ariaExpanded: "false" });
  take(item);
  drawContent();
  drawFrame();
  if (key === null) content.querySelector("[required]")?.setAttribute("data-first", "");
  const back = button(`← ${kind.title}`, () => open(kind.tab), { kind: "quiet", ariaLabel: `Back to ${kind.title.toLowerCase()}` });
  return fill(screen, h("div.head", back, title), h("div.scroll", content), bar);
}
