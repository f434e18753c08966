/** The kind of an error. Branch on this, since messages may be reworded. */
export type ErrorCode =
  | "argument"
  | "config"
  | "crash"
  | "duplicate-root"
  | "input"
  | "io"
  | "limit"
  | "no-input"
  | "not-a-report"
  | "query"
  | "unsupported-version";

/** What every function here throws. It never quotes a value of a plan, and the package stays usable after it. */
export class TerragucciError extends Error {
  override readonly name = "TerragucciError";
  readonly code: ErrorCode;
  /** What to do about it. */
  readonly hint: string | undefined;

  constructor(code: ErrorCode, message: string, hint?: string) {
    super(message);
    this.code = code;
    this.hint = hint;
  }

  /** A program may load both the `import` and the `require` build, each with a class of its own. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof Object && "name" in value && value.name === "TerragucciError";
  }
}
