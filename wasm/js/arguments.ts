// Checks arguments at run time, for callers in plain JavaScript. A misspelt `digestKey` must be an error, not ignored.
import { TerragucciError } from "./error.js";
import type { BuildOptions, Content, ReportSource } from "./types.js";

const MAX_INPUT_BYTES = 2 ** 30;

export function refuse(message: string, hint?: string): never {
  throw new TerragucciError("argument", message, hint);
}

export function checkKeys(object: object, what: string, known: readonly string[]): void {
  if (typeof object !== "object" || object === null) refuse(`${what} is not an object`);
  const unknown = Object.keys(object).find((key) => !known.includes(key));
  if (unknown !== undefined) refuse(`${what} has the unknown key \`${unknown}\``, `its keys are ${known.join(", ")}`);
}

export function checkType<T>(value: T, type: "string" | "boolean" | "function", what: string): T {
  return value === undefined || typeof value === type ? value : refuse(`${what} is not a ${type}`);
}

export function list<T>(items: Iterable<T>, what: string): T[] {
  return typeof items === "object" && items !== null && Symbol.iterator in items
    ? [...items]
    : refuse(`${what} is not a list`);
}

export function texts(items: Iterable<string>, what: string): string[] {
  return list(items, what).map((item, at) =>
    typeof item === "string" ? item : refuse(`item ${at} of ${what} is not a string`),
  );
}

function view(content: Content, what: string): Uint8Array {
  if (typeof content === "string") return new TextEncoder().encode(content);
  if (ArrayBuffer.isView(content)) return new Uint8Array(content.buffer, content.byteOffset, content.byteLength);
  // `instanceof` fails on a buffer from another realm, as under Jest.
  if (Object.prototype.toString.call(content) === "[object ArrayBuffer]") return new Uint8Array(content);
  return refuse(
    `${what} is neither text nor bytes`,
    "give the file's content, awaited and not parsed: JSON.parse rounds large numbers",
  );
}

export function bytes(content: Content, what: string): Uint8Array {
  const viewed = view(content, what);
  if (viewed.length <= MAX_INPUT_BYTES) return viewed;
  throw new TerragucciError(
    "limit",
    `${what} holds more than 1 GiB, the limit for one input`,
    "split the root in several",
  );
}

export function reportBytes(report: ReportSource, what = "the report"): Uint8Array {
  if (typeof report === "string" && /^[^{<\n]+\.(json|html)$/.test(report))
    refuse(`${what} is a path`, "give the file's content");
  if (typeof report === "object" && report !== null && "report" in report)
    refuse(`${what} is the result of buildReport`, "give its `.report`");
  return bytes(typeof report === "object" && report !== null && "json" in report ? report.json : report, what);
}

export function time(when: Date | string, what: string): string {
  const date = new Date(when);
  return Number.isNaN(date.getTime())
    ? refuse(`${what} is not a time`, "give a Date, or text such as 2026-03-02T09:00Z")
    : date.toISOString();
}

export function environment(options: Pick<BuildOptions, "env">): NonNullable<BuildOptions["env"]> {
  return options.env ?? (globalThis as { process?: Pick<BuildOptions, "env"> }).process?.env ?? {};
}

export function digestKey(options: Pick<BuildOptions, "digestKey" | "env">): string | undefined {
  return checkType(options.digestKey, "string", "`digestKey`") ?? environment(options)["TERRAGUCCI_DIGEST_KEY"];
}
