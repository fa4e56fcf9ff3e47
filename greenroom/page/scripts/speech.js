// Says the sentences that the server has cued, one at a time, and reports what has been heard.
const FETCH_AHEAD = 12;
let audio, playing = null, hushedAt = null, lastFetch = Promise.resolve();
const finished = new Set(), clips = new Map();

const wanted = () => (frame.speech.hushes === hushedAt ? [] : frame.speech.cues.filter(({ id }) => !finished.has(id)));

// Only voices that run on this device are given out unasked: the others send the text to their maker.
function browserVoices() {
  const all = window.speechSynthesis?.getVoices() ?? [], language = navigator.language.slice(0, 2);
  const local = all.filter((voice) => voice.localService);
  const fitting = local.filter((voice) => voice.lang.startsWith(language));
  const listed = [...new Set([...fitting, ...(local.length ? all : [])])].slice(0, 400);
  return listed.map((voice) => [voice.name, (fitting.length ? fitting : local).includes(voice)]);
}

// At once, without waiting for the server to agree.
function hush() {
  hushedAt = frame?.speech.hushes;
  if (frame) speak();
}

function forgetSpeech() {
  playing?.stop();
  playing = hushedAt = null;
  finished.clear();
  clips.clear();
}

function speak() {
  const cues = wanted(), ids = new Set(cues.map(({ id }) => id));
  if (playing && !ids.has(playing.cue.id)) {
    playing.stop();
    playing = null;
  }
  for (const id of clips.keys()) if (!ids.has(id)) clips.delete(id);
  const next = cues.find(({ held }) => !held);
  if (frame.speech.server) [next, ...cues.slice(0, FETCH_AHEAD)].filter(Boolean).forEach(fetchClip);
  if (!playing && next) play(next);
  drawActivity();
}

// One after another, so that the engine makes them in the order in which they are needed.
function fetchClip({ id }) {
  if (clips.has(id)) return;
  const clip = lastFetch.then(async () => {
    const response = clips.has(id) && (await fetch(`files/speech/${frame.screen}/${id}`));
    if (!response || response.status === 404) return null; // it has been withdrawn
    if (!response.ok) throw new Error(await response.text());
    return (audio ??= new AudioContext()).decodeAudioData(await response.arrayBuffer());
  });
  clips.set(id, clip);
  lastFetch = clip.catch(() => {});
}

async function play(cue) {
  const turn = (playing = { cue, since: performance.now(), sounding: false, stop() {} });
  try {
    await (frame.speech.server ? playClip(turn) : utter(turn));
    if (playing !== turn) return;
    finished.add(cue.id);
    tell("heard", cue.id);
  } catch (error) {
    if (playing !== turn) return;
    hushedAt = frame.speech.hushes;
    act("voice_failed", error.message.slice(0, 300));
  }
  playing = null;
  speak();
}

async function playClip(turn) {
  const buffer = await clips.get(turn.cue.id);
  await audio?.resume();
  if (!buffer || playing !== turn) return;
  const source = new AudioBufferSourceNode(audio, { buffer });
  source.connect(audio.destination);
  source.start();
  Object.assign(turn, { sounding: true, stop: () => source.stop() });
  drawActivity();
  await new Promise((done) => (source.onended = done));
}

const utter = (turn) =>
  new Promise((done, fail) => {
    const { text, voice, pitch } = turn.cue, utterance = new SpeechSynthesisUtterance(text);
    utterance.voice = speechSynthesis.getVoices().find(({ name }) => name === voice) ?? null;
    utterance.pitch = pitch;
    utterance.onend = done;
    utterance.onerror = ({ error }) =>
      ["canceled", "interrupted"].includes(error) ? done() : fail(new Error(`The browser could not speak (${error}).`));
    // It is kept, since a browser may otherwise collect it before it ends.
    Object.assign(turn, { utterance, sounding: true, stop: () => speechSynthesis.cancel() });
    speechSynthesis.speak(utterance);
  });

// Some browsers allow sound only if it was begun under the player's hand.
on("click", () => frame?.speech.server && (audio ??= new AudioContext()).resume());
addEventListener("pagehide", forgetSpeech);
window.speechSynthesis?.addEventListener("voiceschanged", () => frame && sendPreferences());
