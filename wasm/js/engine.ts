// The WebAssembly module: started on first use, and again after a crash.
import { TerragucciError, type ErrorCode } from "./error.js";
import { instantiate, modulesBase64, type Engine } from "./generated/bindings.js";

/** What the module throws on purpose; see `src/failure.rs`. Anything else is a crash. */
type EngineFailure = { failed: { code: ErrorCode; message: string; hint?: string } } | { thrown: unknown };

let compiled: WebAssembly.Module[] | undefined;
let idle: Engine | undefined;

// The module is inside this file, so that no bundler, server or `await` has to help load it.
function compile(moduleBase64: string): WebAssembly.Module {
  const { Buffer } = globalThis as { Buffer?: { from(text: string, encoding: "base64"): Uint8Array<ArrayBuffer> } };
  // Node's own decoder is many times faster than its `atob`.
  if (Buffer) return new WebAssembly.Module(Buffer.from(moduleBase64, "base64"));
  const text = atob(moduleBase64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new WebAssembly.Module(bytes);
}

function isEngineFailure(thrown: unknown): thrown is EngineFailure {
  return typeof thrown === "object" && thrown !== null && ("failed" in thrown || "thrown" in thrown);
}

/** Runs `work` on an instance that nothing else uses, so a callback may call the API too. */
export function withEngine<T>(work: (engine: Engine) => T): T {
  const engine = idle ?? instantiate((compiled ??= modulesBase64.map(compile)));
  idle = undefined;
  try {
    const result = work(engine);
    idle = engine;
    return result;
  } catch (thrown) {
    if (!isEngineFailure(thrown)) {
      // A trap leaves the instance's memory in an unknown state, so it is not kept.
      const hint = "WebAssembly has 4 GiB of memory at most; for larger inputs use the terragucci command";
      throw Object.assign(new TerragucciError("crash", `the engine stopped (${String(thrown)})`, hint), {
        cause: thrown,
      });
    }
    idle = engine;
    throw "thrown" in thrown
      ? thrown.thrown
      : new TerragucciError(thrown.failed.code, thrown.failed.message, thrown.failed.hint);
  }
}
