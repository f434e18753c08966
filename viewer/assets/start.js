// Follows wasm-bindgen's own script in the page. If anything here fails, the static summary stays.
(async () => {
  const text = document.getElementById("terragucci-viewer")?.textContent ?? "";
  const binary = atob(text);
  const gzipped = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) {
    gzipped[at] = binary.charCodeAt(at);
  }
  const inflated = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  await wasm_bindgen({ module_or_path: await new Response(inflated).arrayBuffer() });
  wasm_bindgen.start_viewer();
})().catch((error) => {
  document.documentElement.dataset.viewer = "failed";
  console.error("The terragucci viewer could not start:", error);
});
