// Offers commands after "/", and the cast after "@" or where a command takes a name.
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
let offers = [], offered = 0;

// Each offer is the text before the caret as it would become, a label and a hint.
function completions(before) {
  const names = (typed, complete) =>
    (frame?.moods ?? [])
      .filter(([name]) => ` ${folded(name)}`.includes(` ${folded(typed)}`))
      .map(([name, mood]) => [complete(name), name, mood]);
  if (/^\/\w*$/.test(before)) {
    return props.commands
      .filter(([name]) => name.startsWith(before.toLowerCase()))
      .map(([name, usage, summary]) => [usage === name ? name : `${name} `, usage, summary]);
  }
  const [, start, mention] = before.match(/^(.*(?:^|\s)@)([^\s@]*)$/s) ?? [];
  if (start) return names(mention, (name) => `${start}${name} `);
  const [, command, typed] = before.match(/^(\/\w+) ([^:]*)$/) ?? [];
  const usage = props.commands.find(([name]) => name === command && name !== "/add")?.[1] ?? "";
  return /^\S+ \[?NAME/.test(usage) ? names(typed, (name) => `${command} ${name}${usage.includes(":") ? ": " : ""}`) : [];
}

function offer(found, chosen = 0) {
  [offers, offered] = [found, chosen];
  const rows = offers.map(([, label, hint], index) => {
    const row = Object.assign(document.createElement("li"), { id: `offer-${index}`, role: "option" });
    row.ariaSelected = index === chosen;
    row.append(Object.assign(document.createElement("b"), { textContent: label }), hint);
    row.onmousedown = (press) => (press.preventDefault(), accept(index));
    return row;
  });
  $("#completions").replaceChildren(...rows);
  $("#completions").hidden = !rows.length;
  rows[chosen]?.scrollIntoView({ block: "nearest" });
  textbox().ariaActiveDescendantElement = rows[chosen] ?? null;
}

const accept = (index) => fill(offers[index][0] + textbox().value.slice(textbox().selectionStart), offers[index][0].length);

on("input", ({ target }) => {
  if (target !== textbox()) return;
  const before = target.value.slice(0, target.selectionStart), found = completions(before);
  // What is already whole needs no offer, and Enter then sends it.
  offer(found.some(([text]) => folded(text.trim()) === folded(before)) ? [] : found);
});
on("focusout", ({ target }) => target === textbox() && offer([]));
on("keydown", (key) => {
  if (key.target !== textbox() || !offers.length || key.isComposing || key.shiftKey) return;
  const step = { ArrowUp: -1, ArrowDown: 1 }[key.key];
  if (step) offer(offers, (offered + step + offers.length) % offers.length);
  else if (key.key === "Tab" || key.key === "Enter") accept(offered);
  else if (key.key === "Escape") offer([]);
  else return;
  key.preventDefault();
  key.stopPropagation();
});
