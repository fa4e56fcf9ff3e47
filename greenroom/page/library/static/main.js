// The ways into the library: a click on a [data-library] element, or files dropped anywhere.
// The rest is loaded on first use.
const open = async (screen, ...details) => (await import("./dialog.js")).open(screen, ...details);

document.addEventListener("click", (click) => {
  const opener = click.target.closest("[data-library]");
  if (opener) open(opener.dataset.library);
});

// The time between pointing and clicking is enough to load it.
document.addEventListener("pointerover", (pointer) => pointer.target.closest?.("[data-library]") && import("./dialog.js"));

const holdsFiles = (drag) => drag.dataTransfer?.types.includes("Files");
const veil = Object.assign(document.createElement("div"), { id: "library-drop", popover: "manual" });
veil.textContent = "Drop cards, lore, chats or a SillyTavern folder to import them";
let fading;

document.addEventListener("dragover", (drag) => {
  if (!holdsFiles(drag)) return;
  drag.preventDefault();
  veil.togglePopover(!drag.target.closest?.("[data-takes-files]"));
  clearTimeout(fading); // no event says that a drag has left the window
  fading = setTimeout(() => veil.togglePopover(false), 400);
});

document.addEventListener("drop", (drop) => {
  if (!holdsFiles(drop) || drop.defaultPrevented) return;
  drop.preventDefault();
  veil.togglePopover(false);
  // They can be read only during the event.
  const items = [...drop.dataTransfer.items].filter((item) => item.kind === "file");
  open("import", items.map((item) => item.webkitGetAsEntry() ?? item.getAsFile()));
});

const style = Object.assign(document.createElement("link"), { rel: "stylesheet" });
style.href = new URL("library.css", import.meta.url);
document.head.append(style);
document.body.append(veil);
