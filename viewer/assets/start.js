// Follows wasm-bindgen's own script in the page. If anything here fails, the static summary stays.
(async () => {
  const text = document.getElementById("terragucci-viewer")?.textContent ?? "";
  // The build script's base 85: five digits from "%" on, without "<", for four bytes. The first four give the length.
  const words = new DataView(new ArrayBuffer((text.length / 5) * 4));
  for (let at = 0, word = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    word = (at % 5 === 0 ? 0 : word * 85) + code - (code > 60 ? 38 : 37);
    if (at % 5 === 4) words.setUint32(((at - 4) / 5) * 4, word);
  }
  const gzipped = new Uint8Array(words.buffer, 4, words.getUint32(0));
  const inflated = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  await wasm_bindgen({ module_or_path: await new Response(inflated).arrayBuffer() });
  wasm_bindgen.start_viewer();
})().catch((error) => {
  document.documentElement.dataset.viewer = "failed";
  console.error("The terragucci viewer could not start:", error);
});
