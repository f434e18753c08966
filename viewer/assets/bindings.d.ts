/** What wasm-bindgen's script defines before `start.js` runs. */
declare const wasm_bindgen: {
  (options: { module_or_path: ArrayBuffer }): Promise<unknown>;
  start_viewer(): void;
};
