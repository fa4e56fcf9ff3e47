// These scripts run together as the hidden #remote component, whose `trigger` reaches the server.
// This one turns clicks, keys and changes into commands.
const TYPING_PAUSE_MS = 600;
const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];
const on = (kind, listener) => document.addEventListener(kind, listener, true);
const textbox = () => $("#say textarea");
const touch = matchMedia("(hover: none)").matches; // where focusing the text box brings up a keyboard

let frame = null; // the latest from the server
const request = (action, value = null) => trigger("submit", { action, value });
const act = (action, value) => (expectFrame(), request(action, value)); // the player is waiting for it
const tell = (action, value) => trigger("input", { action, value });

function send(text) {
  leaving(text);
  act("send", text);
}

function leaving(text) {
  if (/^\/stop\s*$/i.test(text)) hush();
  if (/^\/(turn|round|auto|new|afresh|open|invent|mind)\b/i.test(text)) showChat();
  if (/^([^/]|\/(turn|round|auto|whisper|as|narrate|new|afresh|open)\b)/i.test(text)) stickToEnd();
}

// As if typed, so that Gradio notices.
function fill(text, caret = text.length) {
  textbox().value = text;
  textbox().setSelectionRange(caret, caret);
  textbox().dispatchEvent(new Event("input", { bubbles: true }));
  textbox().focus();
}

let unanswered = ""; // a line that the server may never have had
window.greenroom = {
  send,
  sent(text) {
    leaving((unanswered = text));
    expectFrame();
    fill("");
  },
};

// Gradio reloads the page when the app comes back, which would empty the box.
// A frame on another site may be refused storage.
addEventListener("pagehide", () => {
  try {
    if (frame) sessionStorage.setItem("unsent", textbox().value);
  } catch {}
});

function restoreUnsent() {
  try {
    const text = sessionStorage.getItem("unsent");
    sessionStorage.removeItem("unsent");
    if (text && !textbox().value) fill(text);
  } catch {}
}

function ask(command, text, title) {
  const dialog = $("#ask"), box = $("#ask textarea");
  $("#ask-title").textContent = title;
  box.value = text;
  dialog.returnValue = "";
  dialog.onclose = () => dialog.returnValue && box.value !== text && send(`${command} ${box.value}`);
  box.onkeydown = (key) => {
    if (key.key !== "Enter" || key.shiftKey || key.isComposing || touch) return;
    key.preventDefault();
    $("#ask .primary").click();
  };
  dialog.showModal();
  box.setSelectionRange(text.length, text.length);
}

on("click", (click) => {
  const button = click.target.closest("button"), data = button?.dataset;
  if (!data || (data.confirm && !confirm(data.confirm))) return;
  if (data.toggle) toggle(data.toggle);
  if (data.act) act(data.act, data.value);
  if (data.send) send(data.send);
  if (data.scene) send(`/${$("#stranger").checked ? "afresh" : "new"} ${data.scene}`);
  if (data.ask) ask(data.ask, data.text, button.title || button.textContent);
  if (data.fill) showChat(), fill(data.fill + textbox().value.replace(/^\/.*/s, ""));
  // The button is about to be drawn again or hidden, which would leave the keyboard nowhere.
  if ((data.scene || (data.send && button.closest(".line"))) && !touch) textbox().focus();
});

let nudged;
on("change", ({ target }) => {
  const data = target.dataset;
  if (data.on) send(target.checked ? data.on : data.off);
  if (data.voice) act("choose_voice", [data.voice, target.value]);
  // Requests can overtake one another, so a slider that is being nudged sends only where it stops.
  if (target === nudged?.target) clearTimeout(nudged.timer);
  if (data.set) nudged = { target, timer: setTimeout(send, target.type === "range" ? 150 : 0, `${data.set} ${target.value}`) };
  if (data.prefer) prefer(data.prefer, target.checked);
});

on("submit", (submit) => {
  const form = submit.target;
  if (!form.dataset.form) return;
  submit.preventDefault();
  send(`${form.dataset.form} ${[...form.elements].map((field) => field.value).filter(Boolean).join(": ")}`);
  form.reset();
});

let pause;
on("input", ({ target }) => {
  clearTimeout(pause);
  if (target.id === "search") pause = setTimeout(() => act("search", target.value), 200);
  if (target !== textbox() || !target.value) return;
  // A question is likely to be sent as it stands, and is the slowest to prepare for.
  pause = setTimeout(() => tell("typing", target.value), /[?？؟]$/.test(target.value) ? 0 : TYPING_PAUSE_MS);
});

document.addEventListener("keydown", (key) => {
  if (key.defaultPrevented || key.isComposing || $("dialog[open]")) return;
  if (key.key === "Escape") {
    if (showChat()) textbox().focus();
    else if ($("body[data-busy]")) send("/stop");
    else if ($(".answer")) act("dismiss");
    else textbox().focus();
  }
  // The arrow keys walk the lines, and Tab then reaches a line's buttons.
  const step = { ArrowUp: -1, ArrowDown: 1 }[key.key], line = key.target.closest(".line");
  if (step && (line || (step < 0 && key.target === textbox() && !textbox().value))) {
    const stops = [...$$(".line[id]"), textbox()];
    key.preventDefault();
    stops[stops.indexOf(line ?? textbox()) + step]?.focus();
  }
});
