// Runs as the hidden #remote component, whose `trigger` reaches the server.
const TYPING_PAUSE_MS = 600;
const textbox = () => document.querySelector("#say textarea");

// As if typed, so that Gradio notices.
window.fillTextbox = (text) => {
  textbox().value = text;
  textbox().dispatchEvent(new Event("input", { bubbles: true }));
  textbox().focus();
};

document.addEventListener("click", (click) => {
  const { send, fill, confirm: question } = click.target.closest("[data-send], [data-fill]")?.dataset ?? {};
  if (send && (!question || confirm(question))) trigger("submit", { text: send });
  if (fill) window.fillTextbox(fill);
});

let pause;
document.addEventListener("input", (input) => {
  if (input.target !== textbox()) return;
  clearTimeout(pause);
  pause = setTimeout(() => trigger("input", { text: textbox().value }), TYPING_PAUSE_MS);
});

// On a phone the open side panels would cover the chat.
if (innerWidth < 900) {
  setTimeout(() => document.querySelectorAll(".sidebar.open > .toggle-button").forEach((toggle) => toggle.click()), 300);
}
