// The widgets that hold other fields: tables, lists of them, and choices from the library.
import { get } from "./api.js";
import { attempt, button, count, fill, folded, h, labelled } from "./dom.js";
import { faceOf } from "./fields.js";
import { drawForm } from "./form.js";
import { MAX_CAST, entryAvatar } from "./kinds.js";

const PAGE = 50;
const SUGGESTIONS = 6;

const group = (field, ...content) => h("fieldset.field", h("legend", field.label), field.hint && h("small", field.hint), content);
const later = (work) => void attempt(work)();
// In a search box, Enter must not save the form around it.
const onEnter = (work) => (press) => {
  if (press.key !== "Enter") return;
  press.preventDefault();
  work?.();
};
const libraryItem = (shelf, key) => get(`shelves/${shelf}/item`, { key });

export function table(field) {
  const data = field.value ?? {};
  const context = { ...field.context, base: field.context.base?.[field.key], onChange: () => field.set(data) };
  const draw = () => drawForm(field.model, data, context);
  return h("div.field", field.folded ? folded(field.label, draw) : draw());
}

// `row(item, replace, tools, isNew)` draws one item. A long list is drawn a page at a time, and can be filtered.
function list(field, blank, row, { most = Infinity, adders = () => null } = {}) {
  const items = structuredClone(field.value === undefined ? [field.context.base?.[field.key] ?? []].flat() : [field.value].flat());
  const slots = items.map((item) => ({ item }));
  const [shown, foot] = [h("div.rows"), h("div.acts")];
  const filter = h("input", { type: "search", ariaLabel: `Filter ${field.label.toLowerCase()}`, placeholder: "Filter", oninput: draw, onkeydown: onEnter() });
  const store = () => field.set(slots.map((slot) => slot.item));
  let wanted = PAGE;

  function element(slot, isNew) {
    const move = (step) => (click) => {
      const from = slots.indexOf(slot);
      slots.splice(Math.max(0, from + step), 0, ...slots.splice(from, 1));
      store(), draw(), click.target.focus();
    };
    const remove = () => (slots.splice(slots.indexOf(slot), 1), store(), draw(), addButton.focus());
    const tools = h("div.acts.tools", button("Move up", move(-1), { kind: "quiet" }), button("Move down", move(1), { kind: "quiet" }), button("Remove", remove, { kind: "quiet danger" }));
    return (slot.element ??= row(slot.item, (item) => ((slot.item = item), store()), tools, isNew));
  }

  function add(item, isNew = true) {
    const slot = { item };
    slots.push(slot);
    element(slot, isNew);
    [filter.value, slot.added] = ["", true];
    store(), draw();
    slot.element.querySelector(isNew ? "[required], textarea" : "summary").focus();
  }

  function draw() {
    const word = filter.value.toLowerCase();
    const found = word ? slots.filter(({ item }) => Object.values(typeof item === "string" ? [item] : item).join(" ").toLowerCase().includes(word)) : slots;
    fill(shown, found.filter((slot, place) => place < wanted || slot.added).map((slot) => element(slot)));
    filter.hidden = slots.length <= PAGE / 2 && !word;
    const more = found.length > wanted && button(`Show more of ${count(found.length, "entry", "entries")}`, () => ((wanted += PAGE), draw()));
    fill(foot, more, slots.length < most && [addButton, extra]);
  }

  const addButton = button(`Add ${/^[aeiou]/.test(field.noun) ? "an" : "a"} ${field.noun ?? "row"}`, () => add(structuredClone(blank)));
  const extra = adders(add);
  draw();
  return group(field, filter, shown, foot);
}

export function texts(field) {
  return list(field, "", (text, replace, tools) => {
    const control = h("textarea", { dir: "auto", rows: 3, value: text, ariaLabel: field.noun, oninput: () => replace(control.value) });
    return h("div", control, tools);
  });
}

// A folded form whose summary follows what is typed. `base` is what its `use` leads to.
function tableRow(field, summarise, loadBase = () => ({})) {
  return (data, replace, tools, isNew) => {
    const summary = h("span.summary", { dir: "auto" });
    const context = { ...field.context, base: undefined, onChange: () => (replace(data), retitle()) };
    const retitle = () => fill(summary, summarise({ ...context.base, ...data }));
    const form = h("div.stack");
    const based = data.use && attempt(async () => ((context.base = await loadBase(data.use)), retitle()))();
    const draw = () => fill(form, data.use && h("small", "From the library. What you write here applies to this scene only."), drawForm(field.model, data, context));
    retitle();
    return folded(summary, () => (based ? based.then(draw) : draw(), [tools, form]), isNew);
  };
}

export function rows(field) {
  const summarise = (row) => [
    h("strong", row.comment || [row.keys ?? []].flat().join(", ") || row.speaker || (field.model === "Opening" ? "Narrator" : "Entry")),
    h("span.hint", row.enabled === false && "(off) ", (row.content ?? row.text ?? "").slice(0, 200)),
  ];
  return list(field, {}, tableRow(field, summarise));
}

async function baseOf(shelf, key, thumbnails) {
  const item = await libraryItem(shelf, key);
  Object.assign(thumbnails, item.thumbnails);
  return item.data;
}

export function cast(field) {
  const { thumbnails } = field.context;
  const summarise = ({ use, name = use ?? "New character", role, portrait }) => [faceOf(name, portrait, thumbnails), h("strong", name), h("span.hint", role)];
  const row = tableRow(field, summarise, (key) => baseOf("characters", key, thumbnails));
  return list(field, {}, row, { most: MAX_CAST, adders: (add) => librarySearch((use) => add({ use }, false)) });
}

function librarySearch(pick) {
  const found = h("div.suggestions");
  const search = h("input", { type: "search", ariaLabel: "Add from the library", placeholder: "Add from the library…" });
  search.onkeydown = onEnter(() => found.firstChild?.click());
  search.oninput = search.onfocus = () =>
    later(async () => {
      const text = search.value;
      const { entries } = await get("shelves/characters", { text, count: SUGGESTIONS });
      const choose = (entry) => () => ((search.value = ""), fill(found), pick(entry.key));
      if (text === search.value) fill(found, entries.map((entry) => button([entryAvatar("characters", entry), entry.name], choose(entry))));
    });
  return h("div.finder", search, found);
}

export function player(field) {
  const element = h("div.field.stack");
  const picker = h("select", { onchange: attempt(() => (field.set(picker.value && { use: picker.value }), draw())) });
  const form = h("div");
  async function draw() {
    const value = field.data.player ?? {};
    const base = { player: value.use && (await baseOf("players", value.use, field.context.thumbnails)) };
    fill(form, table({ ...field, value, context: { ...field.context, base } }));
  }
  later(async () => {
    const [{ entries }, chosen] = await Promise.all([get("shelves/players"), field.value?.use && libraryItem("players", field.value.use), draw()]);
    fill(picker, new Option("None", ""), entries.map(({ key, name }) => new Option(name, key, false, key === chosen?.key)));
    fill(element, entries.length > 0 && labelled("Persona", picker), form);
  });
  return element;
}

export function books(field) {
  const boxes = h("div.acts");
  later(async () => {
    const named = [field.value ?? field.usual ?? []].flat();
    const [{ entries }, ...items] = await Promise.all([get("shelves/books"), ...named.map((name) => libraryItem("books", name))]);
    const chosen = new Set(items.map(({ key }) => key));
    const tick = (key) => (change) => (change.target.checked ? chosen.add(key) : chosen.delete(key), field.set([...chosen]));
    const choices = entries.map(({ key, name }) => h("label.inline", h("input", { type: "checkbox", checked: chosen.has(key), onchange: tick(key) }), name));
    fill(boxes, choices, !entries.length && h("small", "The library has no lore books yet."));
  });
  return group(field, boxes);
}
