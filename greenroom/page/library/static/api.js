// Calls to the routes under /files/. A refusal is thrown as an Error whose message is fit to show.
import { meanwhile, megabytes, tell } from "./dom.js";

const UNREACHABLE = "Greenroom does not answer; check that it is running, then try again.";

export const address = (path, query = {}) => `/files/${path}?${new URLSearchParams(query)}`;

// The server would refuse too, but a browser that is still sending may never read why.
async function encoded(body) {
  if (!(body instanceof Blob)) return JSON.stringify(body);
  const limit = (await get("host")).max_upload;
  if (body.size > limit) throw new Error(`That is ${megabytes(body.size)}, and the limit is ${megabytes(limit)} at a time.`);
  return body;
}

async function call(url, options) {
  const response = await fetch(url, options).catch(() => Promise.reject(new Error(UNREACHABLE)));
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error ?? `Greenroom failed with error ${response.status}.`), { stale: response.status === 409 });
}

export const get = async (path, query) => (await call(address(path, query))).json();

export async function post(path, body = {}, query = {}) {
  return (await call(address(path, query), { method: "POST", body: await encoded(body) })).json();
}

export async function download(path, query) {
  const response = await meanwhile("Preparing the file…", call(address(path, query)));
  const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  tell(`Downloaded ${name}. ${decodeURIComponent(response.headers.get("X-Note"))}`, "good");
}

// A long job, whose answer is rows of progress and then the result. Only XMLHttpRequest reports an upload.
export async function job(path, body, { signal, onProgress, onUpload }) {
  const sent = await encoded(body);
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    const last = () => JSON.parse(request.responseText.trimEnd().split("\n").at(-1));
    request.upload.onprogress = onUpload;
    request.onprogress = () => {
      const { progress } = request.responseText.endsWith("\n") ? last() : {};
      if (progress) onProgress(progress);
    };
    request.onerror = () => reject(new Error(UNREACHABLE));
    request.onabort = () => reject(signal.reason);
    request.onload = () => {
      const result = request.getResponseHeader("Content-Type")?.includes("json") ? last() : { error: `Greenroom failed with error ${request.status}.` };
      if (result.error || result.progress) reject(new Error(result.error ?? UNREACHABLE));
      else resolve(result);
    };
    signal.addEventListener("abort", () => request.abort());
    request.open("POST", address(path));
    request.send(sent);
  });
}
