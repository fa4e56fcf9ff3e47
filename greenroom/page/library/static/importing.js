// Importing files and folders: a bar while it runs, then what came in, and what was skipped and why.
import { job } from "./api.js";
import { changed, open, sendToChat } from "./dialog.js";
import { attempt, button, count, fileButton, fill, folded, h, listed, megabytes } from "./dom.js";
import { edit } from "./editor.js";
import { MAX_CAST, personaPicker, play, playAs } from "./kinds.js";

// Parts of a SillyTavern folder that hold nothing of use, and can run to gigabytes; and its API keys.
const NOT_SENT = /^(\..*|node_modules|backups|backgrounds|thumbnails|vectors|extensions|_cache|secrets\.json)$/;
const SHOWN = 100;
const NOUNS = { card: "character", cast: "scene", lore: "lore book", chat: "chat", persona: "persona" };

export async function importScreen(visit, dropped) {
  const outcome = h("div.stack");
  const chosen = (files) => open("import", files);
  const zone = h(
    "div.zone",
    h("p", "Drop files or a folder anywhere on the page, or"),
    h("div.acts", fileButton("Choose files", chosen, { multiple: true }), fileButton("Choose a folder", chosen, { webkitdirectory: true })),
    h("p.hint", "Character cards (PNG, JSON, CHARX, YAML), lore books, chats, Greenroom scenes, or a whole SillyTavern data folder. Importing twice makes no duplicates."),
  );
  if (dropped) attempt(() => run(visit, dropped, outcome))();
  return h("div.screen", h("div.scroll", h("div.sheet", h("h2", "Import"), outcome, zone)));
}

async function run(visit, dropped, outcome) {
  const [bar, step] = [h("progress", { ariaLabel: "Importing" }), h("p.hint", "Reading the files")];
  const advance = (value, text) => (Object.assign(bar, { value }), fill(step, text));
  fill(outcome, bar, step);
  visit.warning = () => "An import is running. Leave it?";
  try {
    const { files, leftOut } = await gather(dropped);
    const body = new Blob([JSON.stringify(files.map(({ path, file }) => [path, file.size])), "\n", ...files.map(({ file }) => file)]);
    const report = await job("import", body, {
      signal: visit.signal,
      onUpload: ({ loaded, total }) => advance(loaded / total / 4, `Sending ${megabytes(loaded)} of ${megabytes(total)}`),
      onProgress: ({ done, total, file }) => advance(1 / 4 + (3 / 4) * (done / total), `${done} of ${total}: ${file}`),
    });
    changed();
    fill(outcome, await drawReport({ ...report, skipped: [...report.skipped, ...leftOut] }));
    outcome.querySelector(".primary")?.focus();
  } catch (error) {
    fill(outcome);
    throw error;
  } finally {
    visit.warning = null;
  }
}

// `dropped` holds Files, or the entries of a drop, which may be folders.
async function gather(dropped) {
  const [files, unsent] = [[], new Set()];
  function wanted(path) {
    const parts = path.split("/");
    const bad = parts.findIndex((part, depth) => NOT_SENT.test(part) && (depth > 0 || part === "secrets.json"));
    if (bad >= 0 && !parts[bad].startsWith(".")) unsent.add(parts.slice(0, bad + 1).join("/"));
    return bad < 0;
  }
  async function walk(entry) {
    const path = entry instanceof File ? entry.webkitRelativePath || entry.name : entry.fullPath.slice(1);
    if (!wanted(path)) return;
    if (!entry.isDirectory) return files.push({ path, file: entry instanceof File ? entry : await new Promise((...settle) => entry.file(...settle)) });
    const reader = entry.createReader();
    for (let batch; (batch = await new Promise((...settle) => reader.readEntries(...settle))).length; ) await Promise.all(batch.map(walk));
  }
  await Promise.all(dropped.map(walk));
  files.sort((a, b) => a.path.localeCompare(b.path));
  return { files, leftOut: [...unsent].map((file) => ({ file, reason: "Greenroom has no use for this, so it was not sent." })) };
}

async function drawReport({ items, skipped, warnings }) {
  const fresh = Object.entries(NOUNS).map(([kind, noun]) => [items.filter((item) => item.kind === kind && item.new).length, noun]);
  const counts = fresh.filter(([number]) => number).map(([number, noun]) => count(number, noun));
  const old = items.filter((item) => !item.new).length;
  const summary = [counts.length ? `Imported ${listed(counts)}.` : "Nothing new.", old && `${old} ${old > 1 ? "were" : "was"} already here.`, skipped.length && `Skipped ${skipped.length}.`];
  const cards = [...new Map(items.filter(({ kind }) => kind === "card").map((item) => [item.key, item.name]))];
  const scene = items.find(({ kind }) => kind === "cast");
  const together = cards.length > 3 ? `all ${cards.length}` : listed(cards.map(([, name]) => name));
  const next = [
    cards.length > MAX_CAST && ["Pick characters to chat with", () => open("characters")],
    cards.length > 0 && cards.length <= MAX_CAST && [`Chat with ${together}`, () => play({ characters: cards.map(([key]) => key) })],
    scene && [`Play ${scene.name}`, () => play({ scene: scene.key })],
  ].filter(Boolean);
  const why = () => h("ul.report", skipped.map(({ file, reason }) => h("li", h("span", h("strong", file), ": ", reason))));
  return [
    h("p.lead", { role: "status" }, summary.filter(Boolean).join(" ")),
    next.length > 0 && h("div.acts", next.map(([label, work], place) => button(label, work, { kind: place ? "" : "primary" })), await personaPicker()),
    skipped.length > 0 && folded("What was skipped, and why", why, skipped.length <= SHOWN),
    warnings.length > 0 && folded("Worth knowing", () => h("ul.report", warnings.map((text) => h("li", text))), true),
    items.length > 0 && folded("What came in", () => h("ul.report", items.map(row)), items.length <= SHOWN),
  ];
}

function row({ kind, key, name, new: fresh, greetings, lore, messages }) {
  const facts = [NOUNS[kind], greetings && count(greetings, "greeting"), lore && count(lore, "lore entry", "lore entries"), messages && count(messages, "line"), !fresh && "already here"];
  const [label, work] = {
    card: ["Edit", () => edit("characters", key)],
    cast: ["Play", () => play({ scene: key })],
    lore: ["Edit", () => edit("books", key)],
    chat: ["Open", () => sendToChat(`/open ${key}`)],
    persona: ["Play as", () => playAs(key)],
  }[kind];
  const words = h("span", h("strong", { dir: "auto" }, name), " ", h("span.hint", facts.filter(Boolean).join(" · ")));
  return h("li", words, button(label, work, { ariaLabel: `${label} ${name}` }));
}
