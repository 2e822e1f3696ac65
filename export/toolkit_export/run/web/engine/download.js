/**
 * A file's bytes, or an error that names it.
 * @param {string} url
 */
export async function download(url) {
  const response = await fetch(url).catch((/** @type {unknown} */ cause) => {
    throw new Error(`${url} could not be loaded. Check the connection.`, { cause });
  });
  // A development server answers with the app's own page for any file that it lacks.
  if (!response.ok || response.headers.get("content-type")?.startsWith("text/html")) {
    throw new Error(`${url} is not served (status ${response.status}).`);
  }
  return new Uint8Array(await response.arrayBuffer());
}
