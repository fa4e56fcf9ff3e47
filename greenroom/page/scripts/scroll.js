// Follows the end of the chat while the reader is there, and otherwise keeps their line where it is.
const NEAR_END_PX = 40, LOOK_AHEAD_PX = 700;
const scroller = () => $("#chat .bubble-wrap");
const fromEnd = (box) => box.scrollHeight - box.scrollTop - box.clientHeight;
const depth = (line, box) => line.getBoundingClientRect().top - box.getBoundingClientRect().top + box.scrollTop;

let stuck = true, settled = 0, anchor = null, sliding = null;

function stickToEnd() {
  stuck = true;
  keepPlace();
}

function takeBearings(box) {
  const top = box.getBoundingClientRect().top;
  const line = $$(".line[id]").find((line) => line.getBoundingClientRect().bottom > top);
  anchor = line && { id: line.id, depth: depth(line, box) };
}

function keepPlace() {
  const box = scroller();
  if (!box) return;
  // The browser also moves the view, when the content has shrunk under it.
  const moved = Math.abs(box.scrollTop - settled) > 1 && !(box.scrollTop < settled && fromEnd(box) < 2);
  if (moved) stuck = box.scrollTop > settled && fromEnd(box) < NEAR_END_PX && !$(".later");
  const line = anchor && document.getElementById(anchor.id);
  const shift = line ? depth(line, box) - anchor.depth : 0;
  if (stuck) box.scrollTop = box.scrollHeight;
  else if (Math.abs(shift) > 1) box.scrollTop = (moved ? box.scrollTop : settled) + shift;
  settled = box.scrollTop;
  if (!stuck && (line || moved || !anchor)) takeBearings(box);
  if (stuck) anchor = null;
  $("#latest").hidden = stuck || (fromEnd(box) < NEAR_END_PX && !$(".later"));
  if (!stuck) fetchMore(box);
}

function fetchMore(box) {
  const button = (box.scrollTop < LOOK_AHEAD_PX && $(".earlier")) || (fromEnd(box) < LOOK_AHEAD_PX && $(".later"));
  if (!button || sliding === button.textContent) return;
  sliding = button.textContent;
  act("slide", button.dataset.value);
}

on("scroll", ({ target }) => target === scroller() && keepPlace());
on("click", ({ target }) => {
  if (target.closest("#latest")) {
    act("slide", "latest");
    sliding = null;
    stickToEnd();
  }
  if (target.closest("[data-value=start]")) {
    sliding = $(".earlier").textContent;
    scroller().scrollTop = settled = 0;
    stuck = false;
    anchor = { id: "", depth: 0 }; // no line to hold on to
  }
});
