// Small parts for building screens. Text only ever becomes a text node, so nothing from a file is markup.

// h("p.hint", { title: "…" }, "text", child, [more]). A name with a hyphen is an attribute; the rest are properties.
export function h(selector, ...contents) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const properties = contents[0]?.constructor === Object ? contents.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (value === undefined) continue;
    if (name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  return fill(element, contents);
}

export function fill(element, ...contents) {
  element.replaceChildren(...contents.flat(Infinity).filter(Boolean));
  return element;
}

// Wraps a handler, so that it runs once at a time and its failure is shown.
export function attempt(work) {
  return async (event) => {
    const source = event?.currentTarget;
    if (event?.type === "submit") event.preventDefault();
    if (source?.ariaBusy) return;
    if (source) source.ariaBusy = "true";
    try {
      await work(event);
    } catch (error) {
      if (error.name !== "AbortError") tell(error.message, "error");
    } finally {
      if (source) source.ariaBusy = null;
    }
  };
}

export const notice = h("p.notice", { role: "status" });
export function tell(text, kind = "") {
  notice.className = `notice ${kind}`;
  notice.textContent = text;
}

// Says what the wait is for, if there is one.
export function meanwhile(text, promise) {
  const slow = setTimeout(() => tell(text), 400);
  return promise.finally(() => (clearTimeout(slow), notice.textContent === text && tell("")));
}

export function button(label, work, { kind = "", ...properties } = {}) {
  return h("button", { type: "button", className: kind, onclick: attempt(work), ...properties }, label);
}

export function fileButton(label, take, properties) {
  const onchange = attempt(async () => {
    const files = [...input.files];
    input.value = "";
    if (files.length) await take(files);
  });
  const input = h("input", { type: "file", hidden: true, onchange, ...properties });
  return [button(label, () => input.click()), input];
}

let ids = 0;
export const newId = () => `library-${++ids}`;

export function labelled(label, control, hint) {
  control.id = newId();
  const help = hint && h("small", { id: newId() }, hint);
  if (help) control.setAttribute("aria-describedby", help.id);
  return h("div.field", h("label", { htmlFor: control.id }, label), control, help);
}

// A <details> whose content is drawn when it is first opened.
export function folded(summary, draw, open = false) {
  const details = h("details", h("summary", summary));
  const unfold = () => {
    if (details.children.length === 1) details.append(h("div.inside", draw()));
  };
  details.firstChild.onclick = details.ontoggle = unfold;
  if (open) unfold();
  details.open = open;
  return details;
}

export function avatar(name, { emoji, src } = {}) {
  const hue = [...name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 360, 0);
  const face = h("span.avatar", { ariaHidden: "true", style: `--hue: ${hue}` });
  const letter = emoji || ([...name][0] ?? "").toUpperCase();
  return fill(face, src ? h("img", { loading: "lazy", alt: "", src, onerror: () => fill(face, letter) }) : letter);
}

export const count = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
export const listed = (names) => new Intl.ListFormat("en-GB").format(names);
export const megabytes = (bytes) => `${(bytes / 1e6).toLocaleString("en", { maximumFractionDigits: 1 })} MB`;
