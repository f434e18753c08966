// Unpacks and starts the viewer. In the page this follows wasm-bindgen's script. On any error the static summary stays.
(async () => {
  // The build script's `base85` wrote this. The last word can lack digits, which count as the highest.
  const text = (document.getElementById("terragucci-viewer")?.textContent ?? "").trim().replaceAll("~", "<");
  const words = new DataView(new ArrayBuffer(Math.ceil(text.length / 5) * 4));
  for (let start = 0; start < text.length; start += 5) {
    let word = 0;
    for (let at = start; at < start + 5; at++) word = word * 85 + (at < text.length ? text.charCodeAt(at) - 40 : 84);
    words.setUint32((start / 5) * 4, word);
  }
  const gzipped = words.buffer.slice(0, Math.floor((text.length * 4) / 5));
  const inflated = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  await wasm_bindgen({ module_or_path: await new Response(inflated).arrayBuffer() });
  wasm_bindgen.start_viewer();
})().catch((error) => {
  document.documentElement.dataset.viewer = "failed";
  console.error("The terragucci viewer could not start:", error);
});
