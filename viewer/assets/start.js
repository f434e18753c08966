// Unpacks and starts the viewer. In the page this follows wasm-bindgen's script. On any error the static summary stays.
(async () => {
  // Five digits of base 85, from "(" to "}" without "<", are four bytes. A short last group is filled with the highest.
  const digits = document.getElementById("terragucci-viewer")?.textContent ?? "";
  const bytes = new DataView(new ArrayBuffer(Math.ceil(digits.length / 5) * 4));
  for (let at = 0; at < digits.length; at += 5) {
    let number = 0;
    for (let place = at; place < at + 5; place++) {
      const code = place < digits.length ? digits.charCodeAt(place) : 125;
      number = number * 85 + code - (code > 60 ? 41 : 40);
    }
    bytes.setUint32((at / 5) * 4, number);
  }
  const gzipped = new Uint8Array(bytes.buffer, 0, Math.floor((digits.length * 4) / 5));
  const inflated = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  await wasm_bindgen({ module_or_path: await new Response(inflated).arrayBuffer() });
  wasm_bindgen.start_viewer();
})().catch((error) => {
  document.documentElement.dataset.viewer = "failed";
  console.error("The terragucci viewer could not start:", error);
});
