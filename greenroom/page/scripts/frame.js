// Draws each frame from the server: the growing reply, and who is doing what.
const PATIENCE_MS = 1000;
const live = Object.assign(document.createElement("div"), { id: "live" });
let waitingSince = null, shown = {}, drafts = 0;

const expectFrame = () => (waitingSince ??= performance.now());
const overdue = (since) => since != null && performance.now() - since > PATIENCE_MS;
const write = (node, text) => node && node.textContent !== text && (node.textContent = text);

function receive(next) {
  const before = frame, fresh = next?.screen !== before?.screen;
  if (!next?.screen) return;
  if (!fresh && next.number <= before.number) {
    // Gradio can apply two runs' updates out of order, so older parts may have replaced newer ones.
    if (next.revised < before.revised) request("resend");
    return;
  }
  [frame, waitingSince, unanswered] = [next, null, ""];
  if (fresh) begin();
  else if (before.speech.failures < frame.speech.failures) remember("aloud", false);
  if (frame.chat !== before?.chat) {
    const address = new URL(location);
    address.searchParams.set("chat", frame.chat);
    history.replaceState(null, "", address);
    stickToEnd();
  }
  if (frame.draft[0] > drafts) fill(frame.draft[1]);
  drafts = frame.draft[0];
  if (before?.speaker && before.last !== frame.last) setTimeout(announce, 200, frame.last);
  body.toggle("welcome", frame.welcome);
  write($("#title"), frame.title);
  speak();
  redraw();
}

// The server has a new screen for this tab: it has just opened, or the app has restarted.
function begin() {
  for (const panel of $$("#chat, #cast .html-container, #answers .html-container")) {
    changes.observe(panel, { childList: true, subtree: true, attributeFilter: ["open", "value", "selected", "checked"] });
  }
  forgetSpeech();
  drafts = 0;
  restoreUnsent();
  textbox().dir = "auto";
  $("#say .submit-button").ariaLabel = "Send";
  if (!touch && document.activeElement === document.body) textbox().focus();
  // Both wait for the chat to be drawn, and the first for a browser that is still listing its voices.
  setTimeout(sendPreferences, preferences.aloud && !browserVoices().length ? 1500 : 50);
  setTimeout(request, 100, "warm_up");
}

function announce(id) {
  const line = $(`#line-${id}`);
  if (line && !preferences.aloud) write($("#announcer"), `${line.querySelector(".who").textContent}: ${line.querySelector(".text").textContent}`);
}

function redraw() {
  if (!frame) return;
  drawReply();
  drawPanels();
  drawActivity();
  keepPlace();
  changes.takeRecords(); // our own
}

function drawReply() {
  const box = scroller();
  if (!box) return;
  if (live.parentElement !== box || live.nextSibling) {
    box.append(live);
    box.ariaLive = "off"; // it would read out every line that is drawn again; see `announce`
    box.tabIndex = 0;
    resizes.observe(box);
  }
  // Gradio draws the saved line a moment later, and until then the finished reply stands in for it.
  if (frame.last && !$(`#line-${frame.last}`) && !$(".later")) return;
  if (shown.bubble !== frame.bubble) live.innerHTML = frame.bubble ?? "";
  if (frame.bubble && (shown.text !== frame.text || shown.bubble !== frame.bubble)) live.querySelector(".text").innerHTML = frame.text;
  shown = frame;
}

function drawActivity() {
  if (!frame) return;
  const voice = playing?.cue.speaker, moods = new Map(frame.moods);
  const preparing = playing && !playing.sounding && overdue(playing.since) && `Preparing ${voice}'s voice`;
  const status = overdue(waitingSince) ? "Waiting for Greenroom" : preparing || frame.status || (voice && `${voice} is speaking`);
  write($("#controls [role=status]"), status ? `${status}…` : "");
  write($("#reason"), frame.reason ?? "");
  const bar = $("#controls progress");
  if (!(bar.hidden = frame.progress == null)) bar.value = frame.progress;
  if (unanswered && overdue(waitingSince) && $(".toast-body.error") && !textbox().value) fill(unanswered), (unanswered = "");
  // Not a class: with Gradio's style sheets, a change of class restyles everything beneath it.
  document.body.toggleAttribute("data-busy", Boolean(frame.status || playing));
  for (const member of $$(".member")) {
    const name = member.dataset.name;
    const doing = name === voice ? "speaking" : name !== frame.speaker ? "" : frame.text ? "writing" : "thinking";
    member.classList.toggle("active", Boolean(doing));
    write(member.querySelector(".mood"), doing ? `${doing}…` : (moods.get(name) ?? ""));
  }
}

const changes = new MutationObserver(redraw), resizes = new ResizeObserver(keepPlace);
setInterval(drawActivity, PATIENCE_MS / 4);
watch("value", () => receive(props.value));
receive(props.value);
