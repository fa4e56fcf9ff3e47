// The widgets for single values. Each takes a field from form.js, and returns its element.
import { get, post } from "./api.js";
import { attempt, avatar, button, fileButton, fill, h, labelled, newId } from "./dom.js";

function box(tag, field, { value = field.value, read = (text) => text, ...properties } = {}) {
  const placeholder = [field.usual ?? ""].flat().join("\n");
  const control = h(tag, { dir: "auto", placeholder, required: field.required && !field.usual, ...properties, value: value ?? "" });
  control.oninput = () => field.set(read(control.value));
  return labelled(field.label, control, field.hint);
}

export const line = (field) => box("input", field);
export const prose = (field) => box("textarea", field, { rows: 2 });

export function lines(field) {
  const read = (text) => text.split("\n").map((row) => row.trim()).filter(Boolean);
  return box("textarea", field, { rows: 2, value: [field.value ?? []].flat().join("\n"), read });
}

export function number(field) {
  const range = { min: field.minimum, max: field.maximum, step: field.type === "integer" ? 1 : "any" };
  return box("input", field, { type: "number", ...range, read: (text) => text && Number(text) });
}

export function model(field) {
  const known = h("datalist", { id: newId() });
  const element = box("input", { ...field, usual: field.usual || "The default" });
  const offer = async () => fill(known, (await get("models")).models.map((name) => new Option(name)));
  element.addEventListener("focusin", attempt(offer), { once: true });
  element.querySelector("input").setAttribute("list", known.id);
  element.append(known);
  return element;
}

export function toggle(field) {
  const control = h("input", { type: "checkbox", checked: field.value ?? field.usual });
  control.onchange = () => field.set(control.checked === field.usual ? undefined : control.checked);
  return h("label.field.inline", control, field.label);
}

export function choice(field) {
  const options = field.usual === null ? [undefined, ...field.options] : field.options;
  const named = { undefined: "As the scene says", true: "Yes", false: "No" };
  const label = (option) => named[option] ?? option[0].toUpperCase() + option.slice(1).replace("_", " ");
  const control = h("select", options.map((option) => new Option(label(option))));
  control.selectedIndex = options.indexOf(field.value ?? field.usual ?? undefined);
  control.onchange = () => field.set(options[control.selectedIndex]);
  return labelled(field.label, control, field.hint);
}

export function slider(field, step = 0.05, describe = String) {
  const control = h("input", { type: "range", min: field.minimum, max: field.maximum, step, value: field.value ?? field.usual });
  const shown = h("span.reading", { ariaHidden: "true" }, describe(field.value ?? field.usual));
  control.oninput = () => {
    shown.textContent = describe(control.valueAsNumber);
    field.set(control.valueAsNumber);
  };
  return labelled([field.label, shown], control, field.hint);
}

// The two weights as one slider: given one, the other is the rest of 100.
export function balance(field) {
  const own = "emotional" in field.data || "rational" in field.data;
  const { rational, emotional = 100 - (rational ?? 50) } = own ? field.data : (field.context.base ?? {});
  const value = Math.round((100 * emotional) / (Number(emotional) + Number(rational ?? 100 - emotional) || 1));
  const set = (share) => (delete field.data.rational, field.set(share));
  return slider({ ...field, value, set }, 5, (share) => `${100 - share} rational, ${share} emotional`);
}

export function faceOf(name, portrait, thumbnails) {
  const shown = thumbnails[portrait] ?? portrait ?? "";
  return avatar(name, shown.startsWith("data:") ? { src: shown } : { emoji: shown });
}

export function portrait(field) {
  const { thumbnails } = field.context;
  const preview = h("span");
  const isEmoji = (text = "") => !/[.:]/.test(text);
  const emoji = h("input.emoji", { ariaLabel: "An emoji as the portrait", placeholder: "Emoji", maxLength: 24 });
  const clear = button("✕", () => (set(undefined), emoji.focus()), { kind: "quiet", ariaLabel: "Remove the portrait", title: "Remove the portrait" });
  function draw() {
    const now = field.data.portrait;
    fill(preview, faceOf(field.data.name ?? field.context.base?.name ?? "", now ?? field.usual, thumbnails));
    emoji.value = isEmoji(now) ? (now ?? "") : "";
    clear.hidden = !now;
  }
  const set = (value) => (field.set(value), draw());
  async function upload([file]) {
    const kept = await post("pictures", file);
    thumbnails[kept.portrait] = kept.thumbnail;
    set(kept.portrait);
  }
  emoji.oninput = () => set(emoji.value.replace(/[.:]/g, ""));
  draw();
  const ondrop = (drop) => drop.dataTransfer.files.length && (drop.preventDefault(), attempt(() => upload(drop.dataTransfer.files))());
  const choose = fileButton("Choose a picture", upload, { accept: "image/png,image/jpeg,image/webp,image/gif" });
  return h("div.field.inline.picture", { role: "group", ariaLabel: "Portrait", "data-takes-files": "", ondrop }, preview, choose, emoji, clear);
}
