const EMBEDDED = "data:;base64,";

/**
 * The bytes of a model that this package holds, or of a file on a server.
 * @param {string} url
 */
export async function download(url) {
  if (url.startsWith(EMBEDDED)) {
    const text = atob(url.slice(EMBEDDED.length));
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = text.charCodeAt(i);
    return bytes;
  }
  const response = await fetch(url).catch(() => undefined);
  if (response?.ok) return new Uint8Array(await response.arrayBuffer());
  const why = response ? `status ${response.status}` : "no connection";
  throw new Error(`${url} is not served (${why}).`);
}
