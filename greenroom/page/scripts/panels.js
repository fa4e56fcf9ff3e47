// The side panels, the theme, and the preferences that this browser keeps.
const narrow = { left: matchMedia("(max-width: 1100px)"), right: matchMedia("(max-width: 760px)") };
const body = document.body.classList;
const preferences = { thoughts: false, aloud: false, server: null };
const opened = new Set(); // the <details> to keep open when their panel is drawn again
let controlsShow = "";

// A frame on another site may be refused storage.
try {
  Object.assign(preferences, JSON.parse(localStorage.getItem("greenroom")));
} catch {}

function remember(key, value) {
  preferences[key] = value;
  try {
    localStorage.setItem("greenroom", JSON.stringify({ ...preferences, thoughts: false })); // they spoil secrets
  } catch {}
}

const sendPreferences = (sample = false) => request("prefer", { ...preferences, sample, voices: browserVoices() });

function prefer(key, value) {
  remember(key, value);
  sendPreferences(key !== "thoughts" && preferences.aloud);
}

// A wide window has a panel unless it is toggled; a narrow one has it, over the chat, only if it is.
function toggle(name) {
  const drawer = narrow[name]?.matches, was = body.contains(name);
  if (drawer || name === "choosing") showChat();
  body.toggle(name, !was);
  if (name === "dark") remember("dark", !was);
  if (drawer && !was) $(`#${name} button`).focus();
  if (name === "choosing" && !was) setTimeout(() => $(".scene")?.focus());
}

// Says whether anything was in the way.
function showChat() {
  const covers = ["choosing", ...Object.keys(narrow).filter((side) => narrow[side].matches)].filter((name) => body.contains(name));
  body.remove(...covers);
  return covers.length > 0;
}

function drawPanels() {
  for (const details of $$("details[data-key]")) details.open = opened.has(details.dataset.key);
  for (const box of $$("[data-prefer]")) box.checked = preferences[box.dataset.prefer] ?? frame.speech.server;
  // Gradio patches attributes, which a control ignores once it has been touched.
  const controls = $$("#cast :is([data-set], [data-on], [data-voice])"), markup = controls.map((control) => control.outerHTML).join();
  if (controlsShow === markup) return;
  controlsShow = markup;
  for (const control of controls) {
    if (control.type === "checkbox") control.checked = control.defaultChecked;
    else if (control.options) control.selectedIndex = Math.max(0, [...control.options].findIndex((o) => o.defaultSelected));
    else if (control !== document.activeElement) control.value = control.defaultValue;
  }
}

on("click", ({ target }) => {
  if (target.id === "shell") showChat(); // the shade beside a drawer
  const details = target.closest("summary")?.parentElement, key = details?.dataset.key;
  if (!key || opened.delete(key)) return;
  opened.add(key);
  details.dataset.needs?.split(" ").forEach((need) => act(need));
});
on("library-changed", () => act("scenes"));
for (const [side, query] of Object.entries(narrow)) query.onchange = () => body.remove(side);
if ("dark" in preferences) body.toggle("dark", preferences.dark);
