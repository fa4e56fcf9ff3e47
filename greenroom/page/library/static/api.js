// Calls to the routes under /files/. A refusal is thrown as an Error whose message is fit to show.
const UNREACHABLE = "Greenroom does not answer; check that it is running, then try again.";

export const address = (path, query = {}) => `/files/${path}?${new URLSearchParams(query)}`;
const encoded = (body) => (body instanceof Blob ? body : JSON.stringify(body));

async function call(url, options) {
  const response = await fetch(url, options).catch(() => Promise.reject(new Error(UNREACHABLE)));
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error ?? `Greenroom failed with error ${response.status}.`), { stale: response.status === 409 });
}

export const get = async (path, query) => (await call(address(path, query))).json();

export async function post(path, body = {}, query = {}) {
  return (await call(address(path, query), { method: "POST", body: encoded(body) })).json();
}

export async function download(path, query) {
  const response = await call(address(path, query));
  const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// A long job, whose answer is rows of progress and then the result. Only XMLHttpRequest reports an upload.
export function job(path, body, { signal, onProgress, onUpload }) {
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
    request.send(encoded(body));
  });
}
