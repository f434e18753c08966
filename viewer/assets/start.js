// Unpacks and starts the viewer. In the page this follows wasm-bindgen's script. On any error the static summary stays.
(async () => {
  const text = atob(document.getElementById("terragucci-viewer")?.textContent ?? "");
  const gzipped = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) gzipped[at] = text.charCodeAt(at);
  const inflated = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  await wasm_bindgen({ module_or_path: await new Response(inflated).arrayBuffer() });
  wasm_bindgen.start_viewer();
})().catch((error) => {
  document.documentElement.dataset.viewer = "failed";
  console.error("The terragucci viewer could not start:", error);
});
